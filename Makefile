.PHONY: demo test test-spark lint gallery

# Draws demo/world.png and demo/morph.gif, then opens the viewer if there is a display.
demo:
	scripts/set-up demo
	cargo build --release --locked
	mkdir -p demo
	target/release/terrella render builtin:earth builtin:countries --projection robinson --center 150 -o demo/world.png
	target/release/terrella animate --morph globe,equal-earth,mercator --spin 360 -o demo/morph.gif
	@echo "Drew demo/world.png and demo/morph.gif."
	@if [ "$$(uname)" != Linux ] || [ -n "$$DISPLAY$$WAYLAND_DISPLAY" ]; then target/release/terrella; fi

test:
	scripts/set-up test
	cargo test --locked --no-fail-fast
	cargo run --locked --example regression
	cargo run --locked --example magick_plot -- builtin:cities target/crosses.png

# Every kind of job on three executors of a real Spark, which it installs: about 1 GB.
test-spark:
	scripts/set-up test
	scripts/set-up-servers spark
	cargo test --locked --test integration all_on_three_spark_executors -- --ignored

# The pictures in the README and the gallery.
gallery:
	cargo build --release --locked
	scripts/draw-gallery target/release/terrella docs/images

PYTHON_TOOLS = target/python-tools

lint: $(PYTHON_TOOLS)/bin/mypy
	scripts/set-up lint
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --no-default-features -- -D warnings
	scripts/check-crate
	RUSTDOCFLAGS=-Dwarnings cargo doc --locked --no-deps --lib
	$(PYTHON_TOOLS)/bin/ruff check
	$(PYTHON_TOOLS)/bin/ruff format --check
	$(PYTHON_TOOLS)/bin/mypy

$(PYTHON_TOOLS)/bin/mypy:
	scripts/set-up lint
	python3 -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install --quiet ruff==0.17.8 mypy==2.5.0
