//! Gives an option that a whole scene sets, such as a field to colour by, to the layers that can use it.

use crate::{Error, Result};

/// One layer's claim to an option.
pub(super) struct Claim<T> {
    /// What the layer itself sets, which must apply.
    pub own: Option<T>,
    /// Its place in the queue for the scene's, or `None` if it is the wrong kind of layer.
    pub rank: Option<u8>,
    /// Whether the scene's is plainly meant for it, so that an error is not passed over.
    pub is_meant: bool,
}

/// What `apply` makes of each layer's option. The scene's goes to all the layers of the lowest rank at which any
/// takes it, so a field of the user's file is not also looked for in the built-in map beneath.
pub(super) fn share_out<T, R>(
    name: &str,
    shared: Option<T>,
    claims: &[Claim<T>],
    apply: impl Fn(usize, &T) -> Result<R>,
) -> Result<Vec<Option<R>>> {
    let misplaced = || Error::Usage(format!("{name} does not apply to this kind of input"));
    let own = |(index, claim): (usize, &Claim<T>)| {
        claim.own.as_ref().map(|own| claim.rank.ok_or_else(misplaced).and_then(|_| apply(index, own))).transpose()
    };
    let mut outcomes: Vec<Option<R>> = claims.iter().enumerate().map(own).collect::<Result<_>>()?;
    let Some(shared) = shared else { return Ok(outcomes) };
    let open = claims.iter().enumerate().filter(|(_, claim)| claim.own.is_none());
    let mut queue: Vec<_> = open.filter_map(|(index, claim)| Some((claim.rank?, index))).collect();
    queue.sort_unstable();
    let mut first_error = None;
    for peers in queue.chunk_by(|a, b| a.0 == b.0) {
        for &(_, index) in peers {
            match apply(index, &shared) {
                Ok(outcome) => outcomes[index] = Some(outcome),
                Err(error) if claims[index].is_meant => return Err(error),
                Err(error) => _ = first_error.get_or_insert(error),
            }
        }
        if peers.iter().any(|&(_, index)| outcomes[index].is_some()) {
            return Ok(outcomes);
        }
    }
    match first_error {
        _ if outcomes.iter().any(Option::is_some) => Ok(outcomes),
        Some(error) => Err(error),
        None => Err(misplaced()),
    }
}
