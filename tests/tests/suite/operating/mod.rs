//! Running a live game: the routes for keys, and the operator's commands.

mod access;
mod audit;
mod backup;
mod erasure;
mod events;
mod exploits;
mod export;
mod freezing;
mod grant;
mod grant_all;
mod help;
mod identity;
mod keys;
mod lists;
mod monitoring;
mod openapi;
mod previews;
mod providers;
mod prune;
mod restore;
mod reversals;
mod timeline;
mod windows;
