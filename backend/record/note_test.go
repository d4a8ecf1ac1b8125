package record

import (
	"strings"
	"testing"
)

func noted(note string, room int) string {
	record := kept
	record.Note = note
	return Encode(record, "uid", room)
}

func TestANoteKeepsItsPunctuation(t *testing.T) {
	for _, note := range []string{
		"don't resume (ask Bob), thanks!", "a != b; $5,000 & 50%", "see https://x.io/a?b=1#c", "«стоп» — до пн", "周末，停机。", "?!", "p=1b note=2C",
	} {
		if read, err := Decode(noted(note, 128), "uid"); err != nil || read.Note != note {
			t.Errorf("%q reads back as %q, %v", note, read.Note, err)
		}
	}
}

// A reader that does not know p shows all that follows "note=".
func TestPunctuationStaysOutOfTheWayOfEarlierReaders(t *testing.T) {
	if got := noted("Mon, ask Bob!", 0); !strings.HasPrefix(got, "v=1 ") || !strings.HasSuffix(got, " by=cron p=1la3b note=Mon ask Bob") {
		t.Errorf("got %q", got)
	}
	if got := noted(kept.Note, 0); got != version1 {
		t.Errorf("a note without punctuation gives %q", got)
	}
}

func TestANoteThatIsCutSaysSo(t *testing.T) {
	read, err := Decode(noted("resume on Monday, unless the migration of the orders database is still running", 128), "uid")
	if err != nil || !strings.HasPrefix(read.Note, "resume on Monday, unless") || !strings.HasSuffix(read.Note, "...") {
		t.Errorf("got %q, %v", read.Note, err)
	}
}
