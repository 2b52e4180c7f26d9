"""The compiled inner loops. They work on the record arrays that `records` defines."""
