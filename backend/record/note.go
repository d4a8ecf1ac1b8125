package record

import (
	"cmp"
	"regexp"
	"sort"
	"strconv"
	"strings"

	"pooldeck/backend"
)

// A tag takes little punctuation, so note holds only a note's words, which is
// all that a reader without p shows. p gives each gap between them that is not
// one space: the number of words before it, and then its bytes as letters.
//
//	Mon, ask Bob!    p=1la3b note=Mon ask Bob

const (
	// shortMarks are written a to z. Any other byte is two letters, A to P.
	shortMarks = " !\"#$%&'()*,;<>?[\\]^`{|}~/"
	cutShort   = "..."
)

var (
	// Some clouds refuse a value that holds a URL, so "//" is a gap too.
	gapPattern  = regexp.MustCompile(`(?:[^\pL\p{Nd}+=._:/@-]|//)+`)
	markPattern = regexp.MustCompile(`(\d+)((?:[a-z]|[A-P]{2})+)`)
)

// noteFields writes as much of a note as fits in room bytes. What is kept is
// exact, since "a != b" without its punctuation says the opposite.
func noteFields(note string, room int) string {
	note = backend.Printable(strings.Join(strings.Fields(note), " "))
	if whole := spellNote(note); len(whole) <= room {
		return whole
	}
	runes := []rune(note)
	start := func(n int) string { return spellNote(string(runes[:n]) + cutShort) }
	fitting := sort.Search(len(runes), func(n int) bool { return len(start(n+1)) > room })
	if fitting == 0 {
		return ""
	}
	return start(fitting)
}

func spellNote(note string) (fields string) {
	var words []string
	var marks []byte
	gaps := gapPattern.FindAllString(note, -1)
	for i, word := range gapPattern.Split(note, -1) {
		if word != "" {
			words = append(words, word)
		}
		if i < len(gaps) && gaps[i] != " " {
			marks = appendGap(strconv.AppendInt(marks, int64(len(words)), 10), gaps[i])
		}
	}
	if len(marks) > 0 {
		fields = " p=" + string(marks)
	}
	if len(words) > 0 {
		fields += " note=" + strings.Join(words, " ")
	}
	return fields
}

func appendGap(marks []byte, gap string) []byte {
	for _, b := range []byte(gap) {
		if i := strings.IndexByte(shortMarks, b); i >= 0 {
			marks = append(marks, 'a'+byte(i))
		} else {
			marks = append(marks, 'A'+b>>4, 'A'+b&0xf)
		}
	}
	return marks
}

func readGap(letters string) string {
	var gap []byte
	for i := 0; i < len(letters); i++ {
		if letters[i] >= 'a' {
			gap = append(gap, shortMarks[letters[i]-'a'])
		} else {
			gap = append(gap, (letters[i]-'A')<<4|(letters[i+1]-'A'))
			i++
		}
	}
	return strings.ToValidUTF8(string(gap), "\uFFFD")
}

// readNote puts the punctuation back among a note's words.
func readNote(words, marks string) string {
	gaps := map[string]string{}
	for _, mark := range markPattern.FindAllStringSubmatch(marks, -1) {
		gaps[mark[1]] = readGap(mark[2])
	}
	note := gaps["0"]
	for i, word := range strings.Fields(words) {
		note += word + cmp.Or(gaps[strconv.Itoa(i+1)], " ")
	}
	return strings.TrimSpace(note)
}
