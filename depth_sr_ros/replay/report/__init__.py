"""`depth-sr evaluate bag`: studies of a recording, and the page that shows them."""
