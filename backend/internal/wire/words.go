package wire

import (
	"slices"
	"strings"
)

// Mentions reports whether a cloud's text holds any of the signs, for what the cloud gives no code.
func Mentions(text string, signs ...string) bool {
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}
