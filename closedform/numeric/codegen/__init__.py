"""From a formula to numeric code: `lowering` to a graph of `node`s, `rewrites`, error `bounds`, and a target."""
