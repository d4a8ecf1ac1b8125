package record

import (
	"errors"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
)

var (
	known = backend.Known
	kept  = backend.Record{
		Sizes: backend.Sizes{Mode: backend.Bounded, Min: known(1), Desired: known(3), Max: known(5)},
		At:    time.Unix(1766664000, 0).UTC(), Actor: "cron", Note: "the weekend",
	}
)

// Records in this form are in people's clouds, so every release must read it.
const version1 = "v=1 sum=4cbf940c min=1 desired=3 max=5 at=1766664000 id=539b0606 by=cron note=the weekend"

func TestVersion1IsStillRead(t *testing.T) {
	if got, err := Decode(version1, "uid"); err != nil || got != kept {
		t.Errorf("got %+v, %v; today's is %s", got, err, Encode(kept, "uid", 0))
	}
}

func TestEveryRecordFitsATagAndReadsBack(t *testing.T) {
	tagSafe := regexp.MustCompile(`^[\pL\pN +=._:/@-]*$`)
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", " ", "note=", " min=9", "https://x", "\x1b[2J", "пятница", "周末", "\xff", ","}
	text := func() string {
		var built strings.Builder
		for range random.IntN(60) {
			built.WriteString(pieces[random.IntN(len(pieces))])
		}
		return built.String()
	}
	for range 2000 {
		n := func() backend.Count { return known(1 + random.IntN(10000)) }
		sizes := []backend.Sizes{
			{Mode: backend.Bounded, Min: n(), Desired: n(), Max: n()}, {Mode: backend.Fixed, Desired: n()}, {Mode: backend.Autoscaled, Min: n(), Max: n()},
		}[random.IntN(3)]
		written := backend.Record{Sizes: sizes, Unpinned: random.IntN(2) == 0, At: kept.At, Actor: text(), Note: text()}
		encoded := Encode(written, "uid", 128)
		read, err := Decode(encoded, "uid")
		if err != nil || read.Sizes != sizes || read.Unpinned != written.Unpinned || len(encoded) > 128 || !tagSafe.MatchString(encoded) {
			t.Fatalf("%+v became %q, and that %+v, %v", written, encoded, read, err)
		}
		whole := backend.Printable(strings.Join(strings.Fields(written.Note), " "))
		start, cut := strings.CutSuffix(read.Note, cutShort)
		if strings.Contains(encoded, "://") || read.Note != whole && read.Note != "" && (!cut || !strings.HasPrefix(whole, start)) {
			t.Fatalf("the note %q became %q, and that %q", written.Note, encoded, read.Note)
		}
	}
}

func TestARecordIsNeverGuessedAt(t *testing.T) {
	for length := range len(version1) {
		if _, err := Decode(version1[:length], "uid"); !errors.Is(err, ErrDamaged) {
			t.Errorf("cut to %d: %v", length, err)
		}
	}
	zero := kept
	zero.Sizes.Desired = known(0)
	for text, want := range map[string]error{
		strings.Replace(version1, "desired=3", "desired=4", 1): ErrDamaged,
		Encode(zero, "uid", 0):                                 ErrDamaged,
		Encode(kept, "another", 0):                             ErrForeign,
		"v=2 whatever comes":                                   ErrNewer,
	} {
		if _, err := Decode(text, "uid"); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", text, err, want)
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add(strings.SplitN(version1, " ", 3)[2])
	f.Add("desired=-1 at=1 id=" + checksum("uid"))
	f.Fuzz(func(t *testing.T, body string) {
		// Sealing lets the fuzzer past the checksum.
		for _, text := range []string{body, seal(body)} {
			read, err := Decode(text, "uid")
			if err != nil {
				continue
			}
			again, err := Decode(Encode(read, "uid", 0), "uid")
			if sizes := read.Sizes; err != nil || again.Sizes != sizes || sizes.AtZero() || min(sizes.Min.N, sizes.Desired.N, sizes.Max.N) < 0 {
				t.Errorf("%q reads as %+v, and again as %+v, %v", text, read, again, err)
			}
		}
	})
}
