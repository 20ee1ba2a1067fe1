"""From a table as people save it to checked rows in folds. Only this part needs pandas."""
