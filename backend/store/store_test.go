package store

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) *Store {
	s := New(dir)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func execute(t *testing.T, dir, statements string) {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, databaseName))
	must(t, err)
	_, err = db.Exec(statements)
	must(t, err)
	must(t, db.Close())
}

func TestVersion1OpensWhole(t *testing.T) {
	dir := t.TempDir()
	script, err := os.ReadFile("testdata/version1.sql")
	must(t, err)
	execute(t, dir, string(script))
	s := open(t, dir)

	operations, err := s.Operations(Query{Batch: "b7", Pool: "eks uid"})
	if err != nil || len(operations) != 1 || operations[0].ID != 7 || !operations[0].Finished {
		t.Fatal(operations, err)
	}
	var stored, read any
	must(t, json.Unmarshal(script[bytes.Index(script, []byte("'{"))+1:bytes.LastIndex(script, []byte("'"))], &stored))
	again, _ := json.Marshal(operations[0])
	must(t, json.Unmarshal(again, &read))
	if !reflect.DeepEqual(stored, read) {
		t.Errorf("stored %v\n  read %v", stored, read)
	}
	if records, _ := s.Records([]PoolKey{"eks uid"}); records["eks uid"] != (LocalRecord{"the record", true}) {
		t.Errorf("records: %v", records)
	}
	must(t, s.Check())
}

func TestADatabaseThatIsNotUnderstoodIsLeftAlone(t *testing.T) {
	for says, spoil := range map[string]func(t *testing.T, dir string){
		"newer pooldeck": func(t *testing.T, dir string) { execute(t, dir, "PRAGMA user_version = 99") },
		"not pooldeck's": func(t *testing.T, dir string) { execute(t, dir, "PRAGMA application_id = 1") },
		"left as it is": func(t *testing.T, dir string) {
			path := filepath.Join(dir, databaseName)
			data, err := os.ReadFile(path)
			must(t, err)
			copy(data[4096:], bytes.Repeat([]byte{0xff}, 4096))
			must(t, os.WriteFile(path, data, 0o600))
		},
	} {
		dir := t.TempDir()
		first := open(t, dir)
		must(t, first.Begin(make([]Operation, 2)))
		must(t, first.Close())
		spoil(t, dir)
		before, _ := os.ReadFile(filepath.Join(dir, databaseName))

		s := open(t, dir)
		if err := s.Begin(make([]Operation, 1)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
		must(t, s.Close())
		if after, _ := os.ReadFile(filepath.Join(dir, databaseName)); !bytes.Equal(before, after) {
			t.Errorf("%s: the file was changed", says)
		}
	}
}

func TestProcessesShareAStateDirectory(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "odd ?#% name")
	var processes sync.WaitGroup
	for range 3 {
		processes.Go(func() {
			s := open(t, dir)
			for range 5 {
				if err := s.Begin(make([]Operation, 2)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	processes.Wait()
	s := open(t, dir)
	operations, err := s.Operations(Query{})
	must(t, err)
	batches := map[string]int{}
	for _, operation := range operations {
		batches[operation.Batch]++
	}
	if len(operations) != 30 || len(batches) != 15 {
		t.Errorf("%d operations in %d batches", len(operations), len(batches))
	}
	must(t, s.SaveListing(Listing{Source: "aws"}))
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", path, info.Mode())
		}
		return err
	}))
}

func TestAnOperationHasOneOwner(t *testing.T) {
	dir := t.TempDir()
	owner, second, third := open(t, dir), open(t, dir), open(t, dir)
	must(t, owner.Begin(make([]Operation, 1)))
	claims := func(s *Store) bool {
		operation, err := s.Claim(1)
		must(t, err)
		return operation != nil
	}
	if claims(second) {
		t.Error("it was taken from a living process")
	}
	must(t, owner.Close())
	if !claims(second) || claims(third) {
		t.Error("it did not pass to exactly one process")
	}
}

func TestAPoolHasOneWriter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		unlock, err := open(t, dir).LockPool(t.Context(), "a")
		must(t, err)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		if _, err := open(t, dir).LockPool(ctx, "a"); err == nil {
			t.Error("the pool was locked twice")
		}
		unlock()
		unlock, err = open(t, dir).LockPool(t.Context(), "a")
		must(t, err)
		unlock()
	})
}

func TestARecordIsSwappedOnlyFromWhatItIs(t *testing.T) {
	s := open(t, t.TempDir())
	for _, step := range []struct {
		from, to string
		swapped  bool
	}{{"", "one", true}, {"", "two", false}, {"two", "", false}, {"one", "", true}, {"", "two", true}} {
		if swapped, err := s.SwapRecord("a", step.from, LocalRecord{Text: step.to}); err != nil || swapped != step.swapped {
			t.Errorf("%+v: got %t, %v", step, swapped, err)
		}
	}
}

func TestAListingIsShownOnlyToItsLogin(t *testing.T) {
	s := open(t, t.TempDir())
	pool := &backend.Pool{UID: "a", Ready: backend.Known(0)}
	must(t, s.SaveListing(Listing{Source: "aws", Login: "mine", Pools: []*backend.Pool{pool}}))
	if mine := s.Listings("aws", "mine"); len(mine) != 1 || !reflect.DeepEqual(mine[0].Pools[0], pool) {
		t.Errorf("got %+v", mine)
	}
	if theirs := s.Listings("aws", "theirs"); len(theirs) != 0 {
		t.Errorf("another login got %+v", theirs)
	}
}
