// Package record writes and reads suspend records, in the characters that
// every cloud allows in a tag:
//
//	v=1 sum=5c1f0a9e min=1 desired=3 max=5 at=1766664000 id=9d2b41c7 by=cron note=weekend
//
// The sizes present give the pool's mode. sum is the CRC-32 of all that
// follows it, id is the CRC-32 of the pool's UID, and note runs to the end.
// A reader skips the keys that it does not know, so version 1 can also carry
// until, and what only adds to an autoscaled pool's bounds: had, bounds and policy.
//
// Version 2 is written only with a key that changes what the rest means, which
// an older reader must not skip: cpu, unit, stop or empty.
package record

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"pooldeck/backend"
)

const (
	actorRoom   = 24
	defaultRoom = 256
	unlimited   = "none"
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
	fields, version := sizeFields(record)
	if !record.Until.IsZero() {
		fields += fmt.Sprintf("until=%d ", record.Until.Unix())
	}
	body := fmt.Sprintf("%sat=%d id=%s by=%s", fields, record.At.Unix(), checksum(uid), actorText(record.Actor))
	return seal(version, body+noteFields(record.Note, room-len(seal(version, body))))
}

// sizeFields gives the keys of all that a resume restores, and the oldest version that can have them.
func sizeFields(record backend.Record) (fields string, version int) {
	add := func(applies bool, key string, value any) {
		if applies {
			fields += fmt.Sprintf("%s=%v ", key, value)
		}
	}
	sizes := record.Sizes
	add(sizes.Min.Known, "min", sizes.Min)
	add(sizes.Desired.Known, "desired", sizes.Desired)
	add(sizes.Max.Known, "max", sizes.Max)
	add(record.Unpinned, "pin", "no")
	add(record.Running.Known, "had", record.Running)
	add(sizes.Autoscaler.PerZone, "bounds", "zone")
	add(sizes.Autoscaler.Policy != "", "policy", sizes.Autoscaler.Policy)
	ofVersion1 := fields
	add(sizes.Mode == backend.Limited, "cpu", cmp.Or(sizes.Limits.Of(backend.CPU), unlimited))
	add(sizes.Unit != "", "unit", sizes.Unit)
	add(record.Stopped, "stop", "yes")
	add(record.Empty, "empty", "yes")
	if fields == ofVersion1 {
		return fields, 1
	}
	return fields, 2
}

// Decode reads the record of the pool with the given UID.
func Decode(text, uid string) (backend.Record, error) {
	text = strings.TrimSpace(text)
	head, words, _ := strings.Cut(text, " note=")
	fields := map[string]string{}
	for field := range strings.FieldsSeq(head) {
		key, value, _ := strings.Cut(field, "=")
		fields[key] = value
	}
	version, err := checkSeal(text, fields["cpu"] != "" || fields["unit"] != "" || fields["stop"] == "yes" || fields["empty"] == "yes")
	if err != nil {
		return backend.Record{}, err
	}
	record := backend.Record{Actor: fields["by"], Note: readNote(words, fields["p"]), Unpinned: fields["pin"] == "no"}
	if version == 1 {
		delete(fields, "cpu")
	} else {
		record.Sizes.Unit, record.Stopped, record.Empty = fields["unit"], fields["stop"] == "yes", fields["empty"] == "yes"
	}
	seconds, err := strconv.ParseInt(fields["at"], 10, 64)
	if err != nil || !readSizes(fields, &record) {
		return backend.Record{}, ErrDamaged
	}
	if fields["id"] != checksum(uid) {
		return backend.Record{}, ErrForeign
	}
	record.At = time.Unix(seconds, 0).UTC()
	// An end that cannot be read is none: it must neither wake the pool nor lose its sizes.
	if seconds, err := strconv.ParseInt(fields["until"], 10, 39); err == nil && seconds > 0 {
		record.Until = time.Unix(seconds, 0).UTC()
	}
	return record, nil
}

func seal(version int, body string) string {
	return fmt.Sprintf("v=%d sum=%s %s", version, checksum(body), body)
}

// checkSeal takes a version 2 that has none of that version's keys for another program's idea of it.
func checkSeal(text string, hasKeysOf2 bool) (version int, err error) {
	head, rest, _ := strings.Cut(text, " ")
	_, body, _ := strings.Cut(rest, " ")
	number, numbered := strings.CutPrefix(head, "v=")
	version, err = strconv.Atoi(number)
	switch {
	case !numbered || err != nil || version < 1:
		return 0, ErrDamaged
	case version > 2, version == 2 && !hasKeysOf2:
		return 0, ErrNewer
	case seal(version, body) != text:
		return 0, ErrDamaged
	}
	return version, nil
}

func checksum(text string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text))) }

func readSizes(fields map[string]string, record *backend.Record) bool {
	sizes := &record.Sizes
	var running backend.Count
	for key, count := range map[string]*backend.Count{"min": &sizes.Min, "desired": &sizes.Desired, "max": &sizes.Max, "had": &running} {
		if text, ok := fields[key]; ok {
			n, err := strconv.ParseUint(text, 10, 31)
			if err != nil {
				return false
			}
			*count = backend.Known(int(n))
		}
	}
	cpu, limited := fields["cpu"]
	switch bounds := sizes.Min.Known && sizes.Max.Known; {
	case limited && (sizes.Min.Or(sizes.Desired).Or(sizes.Max).Known || cpu != unlimited && !backend.IsQuantity(cpu)):
		return false
	case limited:
		sizes.Mode = backend.Limited
		if cpu != unlimited {
			sizes.Limits = sizes.Limits.With(backend.CPU, cpu)
		}
	case bounds && sizes.Desired.Known:
		sizes.Mode = backend.Bounded
	case bounds:
		sizes.Mode, record.Running = backend.Autoscaled, running
		sizes.Autoscaler = backend.Autoscaler{PerZone: fields["bounds"] == "zone", Policy: fields["policy"]}
	case sizes.Desired.Known && !sizes.Min.Known && !sizes.Max.Known:
		sizes.Mode = backend.Fixed
	default:
		return false
	}
	if record.Empty {
		return sizes.Mode == backend.Bounded && sizes.AtZero() && sizes.Max.N > 0
	}
	return !sizes.AtZero()
}

// actorText is an actor as one word that is safe for a tag.
func actorText(actor string) string {
	actor = strings.Join(strings.Fields(gapPattern.ReplaceAllString(actor, " ")), "_")
	return strings.ToValidUTF8(actor[:min(len(actor), actorRoom)], "")
}
