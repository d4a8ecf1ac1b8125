// Package record writes and reads suspend records, in the characters that
// every cloud allows in a tag:
//
//	v=1 sum=5c1f0a9e min=1 desired=3 max=5 at=1766664000 id=9d2b41c7 by=cron note=weekend
//
// The sizes present give the pool's mode. sum is the CRC-32 of all that
// follows it, id is the CRC-32 of the pool's UID, and note runs to the end.
// A reader skips the keys that it does not know.
package record

import (
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
)

const (
	version     = 1
	actorRoom   = 24
	defaultRoom = 256
)

// The reasons that a record cannot be used.
var (
	ErrDamaged = errors.New("it was edited or cut short")
	ErrNewer   = errors.New("a newer pooldeck wrote it")
	ErrForeign = errors.New("it was copied from another pool")
)

// Encode writes the record of the pool with the given UID in at most room
// bytes, shortening its note to fit.
func Encode(record backend.Record, uid string, room int) string {
	if room == 0 {
		room = defaultRoom
	}
	var body strings.Builder
	for _, size := range sizeFields(&record.Sizes) {
		if size.count.Known {
			fmt.Fprintf(&body, "%s=%d ", size.key, size.count.N)
		}
	}
	if record.Unpinned {
		body.WriteString("pin=no ")
	}
	actor := actorText(record.Actor)
	fmt.Fprintf(&body, "at=%d id=%s by=%s", record.At.Unix(), checksum(uid), actor)
	body.WriteString(noteFields(record.Note, room-len(seal(body.String()))))
	return seal(body.String())
}

// Decode reads the record of the pool with the given UID.
func Decode(text, uid string) (backend.Record, error) {
	body, err := unseal(strings.TrimSpace(text))
	if err != nil {
		return backend.Record{}, err
	}
	var record backend.Record
	body, words, _ := strings.Cut(body, " note=")
	fields := map[string]string{}
	for field := range strings.FieldsSeq(body) {
		key, value, _ := strings.Cut(field, "=")
		fields[key] = value
	}
	record.Note = readNote(words, fields["p"])
	seconds, err := strconv.ParseInt(fields["at"], 10, 64)
	if err != nil || !readSizes(fields, &record.Sizes) {
		return backend.Record{}, ErrDamaged
	}
	if fields["id"] != checksum(uid) {
		return backend.Record{}, ErrForeign
	}
	record.At, record.Actor, record.Unpinned = time.Unix(seconds, 0).UTC(), fields["by"], fields["pin"] == "no"
	return record, nil
}

func seal(body string) string {
	return fmt.Sprintf("v=%d sum=%s %s", version, checksum(body), body)
}

func unseal(text string) (body string, err error) {
	head, rest, _ := strings.Cut(text, " ")
	if number, ok := strings.CutPrefix(head, "v="); ok {
		if n, err := strconv.Atoi(number); err == nil && n > version {
			return "", ErrNewer
		}
	}
	_, body, _ = strings.Cut(rest, " ")
	if seal(body) != text {
		return "", ErrDamaged
	}
	return body, nil
}

func checksum(text string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text))) }

type sizeField struct {
	key   string
	count *backend.Count
}

func sizeFields(sizes *backend.Sizes) []sizeField {
	return []sizeField{{"min", &sizes.Min}, {"desired", &sizes.Desired}, {"max", &sizes.Max}}
}

func readSizes(fields map[string]string, sizes *backend.Sizes) bool {
	for _, size := range sizeFields(sizes) {
		if text, ok := fields[size.key]; ok {
			n, err := strconv.ParseUint(text, 10, 31)
			if err != nil {
				return false
			}
			*size.count = backend.Known(int(n))
		}
	}
	switch bounds := sizes.Min.Known && sizes.Max.Known; {
	case bounds && sizes.Desired.Known:
		sizes.Mode = backend.Bounded
	case bounds:
		sizes.Mode = backend.Autoscaled
	case sizes.Desired.Known && !sizes.Min.Known && !sizes.Max.Known:
		sizes.Mode = backend.Fixed
	default:
		return false
	}
	return !sizes.AtZero()
}

// actorText is an actor as one word that is safe for a tag.
func actorText(actor string) string {
	actor = strings.Join(strings.Fields(gapPattern.ReplaceAllString(actor, " ")), "_")
	return strings.ToValidUTF8(actor[:min(len(actor), actorRoom)], "")
}
