"""What a conversation is made of, how it is stored, and how it is exported."""
