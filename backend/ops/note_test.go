package ops

import (
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
)

// The compiler holds a note's data to its kind, and this holds the kind's sentence to that data.
func TestEverySentenceTakesTheDataOfItsKind(t *testing.T) {
	source, err := os.ReadFile("note_words.go")
	kinds := regexp.MustCompile(`(?m)^\t\w+ +fact(?:Of\d?\[(.*?)\])? += (.*)$`).FindAllStringSubmatch(string(source), -1)
	if err != nil || len(kinds) == 0 {
		t.Fatal("no sentence was found: ", err)
	}
	for _, kind := range kinds {
		types := strings.FieldsFunc(kind[1], separatesNames)
		verbs := regexp.MustCompile(`%[^\[]`).FindAllString(kind[2], -1)
		fits := len(verbs) == len(types)
		for i := 0; fits && i < len(verbs); i++ {
			fits = (verbs[i] == "%d") == strings.HasPrefix(types[i], "int")
		}
		if !fits {
			t.Error(kind[0])
		}
	}
}

func TestWordsFromElsewhereStayAsTheyAre(t *testing.T) {
	note := refuseNameUnchecked.with("%d", "100%s ${name}")
	if got := note.String(); got != "whether the name %d is free could not be checked: 100%s ${name}" {
		t.Error(got)
	}
}

func TestWarningsThatReadTheSameAreEqual(t *testing.T) {
	first := &backend.Record{Sizes: fixedAt(3), Actor: "cron", At: time.Unix(1766664000, 0), Note: "the weekend"}
	second := &backend.Record{Sizes: fixedAt(3), Actor: "cron", At: first.At.Add(time.Second).In(time.FixedZone("", 3600))}
	if a, b := warnLocalRecord.with(cited(first)), warnLocalRecord.with(cited(second)); a != b {
		t.Errorf("%s\n%s", a, b)
	}
}
