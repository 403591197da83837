"""Loading and saving of case files, and of the table files that they name."""
