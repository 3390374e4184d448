"""A league's database, with all of Arena's SQL, and its copies of bots and games."""
