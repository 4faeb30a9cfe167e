"""`adopt`: derives a recipe from the typed differences that an existing patch makes."""
