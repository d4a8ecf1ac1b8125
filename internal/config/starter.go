package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"pooldeck/backend/discover"
	"pooldeck/backend/providers"
)

const starterHead = `# pooldeck's config. It holds no secrets. Check it with: pooldeck doctor
#
# Any source can also have:
#   protected: true              confirm each write by typing a name
#   readOnly: true               refuse every write
#   cloudOnly: true              stay out of its clusters
#   systemPools: "name:system*"  where the autoscaler and DNS run
sources:
`

const starterTail = `# refresh: 30s
# theme: auto
# mouse: false
# keys: {suspend: [Z]}
`

const commentMark = "  # "

// Starter writes a commented config. Each source that is only offered is a comment of one line.
func Starter(blocks []discover.Block) (string, error) {
	var text strings.Builder
	text.WriteString(starterHead)
	for _, block := range blocks {
		used, err := Render(block.Sources)
		if err != nil {
			return "", err
		}
		offered, err := render(block.Offered, yaml.FlowStyle)
		if err != nil {
			return "", err
		}
		for _, note := range block.Notes {
			text.WriteString(comment(note))
		}
		text.WriteString(used)
		if offered != "" {
			text.WriteString(comment(block.Offer))
		}
		for line := range strings.Lines(offered) {
			text.WriteString(commentMark + strings.TrimPrefix(line, "  "))
		}
		text.WriteString("\n")
	}
	text.WriteString(examples(blocks) + starterTail)
	if text.Len() > MaxBytes {
		return "", fmt.Errorf("the config would be larger than the limit of %d KiB; run init with fewer profiles or contexts in its files", MaxBytes>>10)
	}
	return text.String(), nil
}

// examples has the types that nothing was found of.
func examples(blocks []discover.Block) (lines string) {
	for _, provider := range providers.All() {
		ofType := func(s Source) bool { return s.Type == provider.Type }
		if !slices.ContainsFunc(blocks, func(b discover.Block) bool { return slices.ContainsFunc(slices.Concat(b.Sources, b.Offered), ofType) }) {
			lines += commentMark + "- " + provider.Example + "\n"
		}
	}
	if lines == "" {
		return ""
	}
	return comment("Examples of other types of source:") + lines + "\n"
}

// comment wraps any text as prose. No line of it starts as a source does.
func comment(text string) string {
	const width = 100
	shown := strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return utf8.RuneError
	}, text)
	var lines []string
	for word := range strings.FieldsSeq(shown) {
		if last := len(lines) - 1; last >= 0 && (word == "-" || utf8.RuneCountInString(lines[last]+word) < width) {
			lines[last] += " " + word
		} else {
			lines = append(lines, commentMark+word)
		}
	}
	return strings.Join(lines, "\n") + "\n"
}
