package ops

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestEverySentenceNamesFieldsThatANoteHas(t *testing.T) {
	source, err := os.ReadFile("note_words.go")
	sentences := regexp.MustCompile(`says\((?s:.*?)\)\n`).FindAllString(string(source), -1)
	if err != nil || len(sentences) == 0 {
		t.Fatal("no sentence was found: ", err)
	}
	for _, sentence := range sentences {
		if text := (Note{kind: says(sentence)}).String(); strings.Contains(text, "$") {
			t.Error(text)
		}
	}
}

func TestWordsFromElsewhereStayAsTheyAre(t *testing.T) {
	note := Note{kind: refuseNameUnchecked, name: "$quote", quote: "100%s ${name}"}
	if got := note.String(); got != "whether the name $quote is free could not be checked: 100%s ${name}" {
		t.Error(got)
	}
}
