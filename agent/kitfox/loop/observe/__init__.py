"""What the model is shown: views, suggested moves, the site map and the scout."""
