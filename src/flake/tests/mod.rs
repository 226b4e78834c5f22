mod parts;
mod search;
mod world;
