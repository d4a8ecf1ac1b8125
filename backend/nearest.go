package backend

import "strings"

// Nearest is the word that typed is most likely a slip for, or "".
func Nearest[Word ~string](typed string, words []Word) (nearest Word) {
	least := 3
	for _, word := range words {
		if len(typed) >= len(word)+least {
			continue
		}
		if edits := editsBetween(strings.ToLower(typed), strings.ToLower(string(word))); edits < least {
			nearest, least = word, edits
		}
	}
	return nearest
}

// editsBetween is the Levenshtein distance.
func editsBetween(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
