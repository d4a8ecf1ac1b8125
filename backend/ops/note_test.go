package ops

import (
	"strings"
	"testing"
)

func TestEveryKindOfNoteHasItsSentence(t *testing.T) {
	for kind := quoted; kind < noteKinds; kind++ {
		if text := (Note{kind: kind, quote: "words"}).String(); text == "" || strings.Contains(text, "$") {
			t.Errorf("kind %d reads %q", kind, text)
		}
	}
}

func TestWordsFromElsewhereStayAsTheyAre(t *testing.T) {
	note := Note{kind: refuseNameUnchecked, name: "$quote", quote: "100%s ${name}"}
	if got := note.String(); got != "whether the name $quote is free could not be checked: 100%s ${name}" {
		t.Error(got)
	}
}
