use super::table;
use crate::query::Filter;

const TOWNS: &str = "\
name,pop,area km2,capital,founded,zip,region
Oslo,\"700,000\",454,true,2024-01-31T18:00,00501,Northern Europe
L'Aquila,70000,467,false,2024-02-01,67100,Southern Europe
Nowhere,..,1,false,,,
";

/// The initials of the towns that pass.
fn passing(text: &str) -> crate::Result<String> {
    let rows = text.parse::<Filter>()?.rows(&table(TOWNS))?;
    Ok("OLN".chars().zip(rows).filter(|(_, passes)| *passes).map(|(initial, _)| initial).collect())
}

#[test]
fn conditions_mean_what_they_do_in_sql() {
    for (text, expected) in [
        ("pop>1e5", "O"),
        ("100000 > POP", "L"),
        ("not pop > 100000", "L"),
        ("pop is null or capital", "ON"),
        ("pop IS NOT NULL && !capital", "L"),
        ("capital = 0", "LN"),
        ("name = 'L''Aquila' || name == oslo", "OL"),
        ("name = L'Aquila", "L"),
        ("name <> \"Oslo\"", "LN"),
        ("region = Northern Europe", "O"),
        ("\"area km2\" between 1 and 460 and name not in (Oslo, 'x')", "N"),
        ("name = Oslo or name = Nowhere and pop > 0", "O"),
        ("(name = Oslo or name = Nowhere) and \"area km2\" < 5", "N"),
        ("region like '%ern e_rope'", "OL"),
        ("name not like 'o%o'", "LN"),
        ("pop > \"area km2\"", "OL"),
        ("founded <= 2024-01-31", "O"),
        ("founded > '2024-01'", "L"),
        ("founded = 2024", "OL"),
        ("zip = 501", "O"),
        ("zip = '501'", ""),
    ] {
        assert_eq!(passing(text).unwrap(), expected, "{text}");
        assert_eq!(text.parse::<Filter>().unwrap().to_string(), text);
    }
}

#[test]
fn mistakes_are_named() {
    for (text, words) in [
        ("regoin = x", "mean `region`"),
        ("pop > many", "holds numbers"),
        ("founded > 2024-13-01", "holds dates"),
        ("name = 'Oslo", "not closed"),
        ("pop >", "it ends where"),
        ("(pop > 1", "`)`"),
        ("", "it ends where"),
        (&"(".repeat(100_000), "nested"),
    ] {
        let error = passing(text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn no_text_panics_and_no_row_passes_with_its_opposite() {
    let (mut random, towns, mut sound) = (fastrand::Rng::with_seed(7), table(TOWNS), 0);
    let words =
        ["pop", "name", "founded", "=", "<", "!=", "5", "2024", "'é%'", "and", "not", "like", "is null", "(", ")", "'"];
    for _ in 0..30_000 {
        let text = Vec::from_iter((0..random.usize(1..6)).map(|_| random.choice(words).unwrap())).join(" ");
        let rows = |text: &str| text.parse::<Filter>().and_then(|filter| filter.rows(&towns));
        if let Ok(passing) = rows(&text) {
            assert!(passing.iter().zip(rows(&format!("not ({text})")).unwrap()).all(|(a, b)| !(*a && b)), "{text}");
            sound += 1;
        }
    }
    assert!(sound > 200, "{sound}");
}
