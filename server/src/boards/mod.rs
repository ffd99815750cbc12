//! Leaderboards: their pages, the ends of their rounds, and listing the players from before them. The
//! relay keeps their scores, in `figures`.

pub mod fill;
pub mod pages;
pub mod queries;
pub mod rounds;
pub mod routes;
