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
	for _, shape := range shapes {
		f.Add(shape.fields + " at=1 id=" + checksum("uid"))
	}
	f.Fuzz(func(t *testing.T, body string) {
		// Sealing lets the fuzzer past the checksum.
		for _, text := range []string{body, seal(1, body), seal(2, body)} {
			read, err := Decode(text, "uid")
			if err != nil {
				continue
			}
			again, err := Decode(Encode(read, "uid", 0), "uid")
			if sizes := read.Sizes; err != nil || again.Sizes != sizes || again.Running != read.Running || again.Stopped != read.Stopped || sizes.AtZero() || min(sizes.Min.N, sizes.Desired.N, sizes.Max.N) < 0 {
				t.Errorf("%q reads as %+v, and again as %+v, %v", text, read, again, err)
			}
		}
	})
}

// releasedReading is what the first release makes of a sealed record: it refuses
// any later version, and of version 1 reads these keys alone.
func releasedReading(text string) (sizes string, newer bool) {
	head, _, _ := strings.Cut(text, " note=")
	return strings.Join(regexp.MustCompile(`\b(min|desired|max)=\d+`).FindAllString(head, -1), " "), !strings.HasPrefix(text, "v=1 ")
}

var shapes = []struct {
	record backend.Record
	fields string
	// released is the sizes in nodes that the first release reads, or "" where it must refuse the record.
	released string
}{
	{backend.Record{Sizes: backend.Sizes{Mode: backend.Fixed, Desired: known(6)}}, "desired=6", "desired=6"},
	{backend.Record{Sizes: kept.Sizes, Until: time.Unix(1799046000, 0).UTC()}, "min=1 desired=3 max=5 until=1799046000", "min=1 desired=3 max=5"},
	{backend.Record{Sizes: kept.Sizes, Unpinned: true}, "min=1 desired=3 max=5 pin=no", "min=1 desired=3 max=5"},
	{backend.Record{Sizes: backend.Sizes{Mode: backend.Autoscaled, Min: known(0), Max: known(9)}}, "min=0 max=9", "min=0 max=9"},
	{
		backend.Record{Running: known(6), Sizes: backend.Sizes{
			Mode: backend.Autoscaled, Min: known(3), Max: known(9), Autoscaler: backend.Autoscaler{PerZone: true, Policy: "BALANCED"},
		}},
		"min=3 max=9 had=6 bounds=zone policy=BALANCED", "min=3 max=9",
	},
	{backend.Record{Sizes: backend.Sizes{Mode: backend.Limited, Limits: backend.Limits("").With("cpu", "+1.5e3")}}, "cpu=+1.5e3", ""},
	{backend.Record{Sizes: backend.Sizes{Mode: backend.Limited}}, "cpu=none", ""},
	{
		backend.Record{Sizes: backend.Sizes{Mode: backend.Bounded, Min: known(8), Desired: known(16), Max: known(64), Unit: "vCPU"}},
		"min=8 desired=16 max=64 unit=vCPU", "",
	},
	{backend.Record{Sizes: backend.Sizes{Mode: backend.Fixed, Desired: known(2)}, Stopped: true}, "desired=2 stop=yes", ""},
}

func TestEveryShapeReadsBackAndNeverMisleadsTheFirstRelease(t *testing.T) {
	if text := Encode(kept, "uid", 0); text != version1 {
		t.Errorf("version 1 is now written as %q", text)
	}
	for _, shape := range shapes {
		written := shape.record
		written.At, written.Actor, written.Note = kept.At, kept.Actor, "cpu=1 stop=yes"
		text := Encode(written, "uid", 0)
		if read, err := Decode(text, "uid"); err != nil || read != written || !strings.HasPrefix(text[len("v=1 sum=00000000 "):], shape.fields+" at=") {
			t.Errorf("%+v became %q, and that %+v, %v", written, text, read, err)
		}
		if sizes, newer := releasedReading(text); newer != (shape.released == "") || !newer && sizes != shape.released {
			t.Errorf("the first release reads %q as %q", text, sizes)
		}
		for length := range len(text) {
			if _, err := Decode(text[:length], "uid"); err == nil {
				t.Errorf("%q is read, though it was cut short", text[:length])
			}
		}
	}
}

func TestAVersion2ThatCannotBeResumedToIsRefused(t *testing.T) {
	for _, fields := range []string{"cpu=0", "cpu=0m", "cpu=lots", "cpu=4 desired=2", "unit=vCPU", "desired=0 stop=yes"} {
		if _, err := Decode(seal(2, fields+" at=1 id="+checksum("uid")), "uid"); !errors.Is(err, ErrDamaged) {
			t.Errorf("%s: %v", fields, err)
		}
	}
	for _, text := range []string{strings.Replace(version1, "v=1", "v=2", 1), seal(3, "cpu=4 at=1 id="+checksum("uid"))} {
		if _, err := Decode(text, "uid"); !errors.Is(err, ErrNewer) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
