"""Planning on the server, over the transitions that the workers saw."""
