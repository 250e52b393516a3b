"""Cases: a person's details, photos and pinned renders, stored in one archive."""
