"""From scores, words and marks to the list of moments."""
