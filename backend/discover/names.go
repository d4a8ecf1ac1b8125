package discover

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// namer makes names for sources out of the names of profiles and contexts.
type namer map[string]bool

// name gives a valid name that it has not given before.
func (taken namer) name(prefix, label string) string {
	const longestLabel = 40
	words := strings.FieldsFunc(strings.ToLower(label), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	// The end of an ARN or a path says the most.
	tail := []rune(strings.Join(words, "-"))
	base := strings.TrimSuffix(prefix+"-"+strings.TrimPrefix(string(tail[max(0, len(tail)-longestLabel):]), "-"), "-")
	name := base
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", base, n)
	}
	taken[name] = true
	return name
}

const cannotBeNamed = " is left out: a config cannot hold a name with a line break, a control character or a space at either end. Rename it."

// nameable reports whether a config would read text back as it is.
func nameable(text string) bool {
	return text != "" && text == strings.TrimSpace(text) && utf8.ValidString(text) &&
		!strings.ContainsFunc(text, func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) })
}

var oneWord = regexp.MustCompile(`^[\pL\pN][\pL\pN@:/._+-]*$`)

// quoted sets a name apart from the sentence around it, where that is needed.
func quoted(name string) string {
	if oneWord.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}
