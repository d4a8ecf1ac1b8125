// Package store keeps pooldeck's state directory: the journal and suspend
// records in SQLite, the last listing of each source, and the locks that let
// several processes share them.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/gofrs/flock"
	_ "modernc.org/sqlite" // the driver
)

const (
	databaseName = "pooldeck.db"
	// applicationID is "pdck". It tells our database from another program's.
	applicationID = 0x7064636b
)

// migrations[n] takes the schema from version n to n+1. Released ones never change.
var migrations = []string{`
CREATE TABLE operations (
	id       INTEGER PRIMARY KEY AUTOINCREMENT,
	batch    TEXT NOT NULL,
	pool     TEXT NOT NULL,
	finished INTEGER NOT NULL,
	owner    TEXT NOT NULL,
	body     TEXT NOT NULL
);
CREATE INDEX operations_by_pool ON operations (pool, id);
CREATE INDEX operations_by_batch ON operations (batch);
CREATE INDEX operations_unfinished ON operations (id) WHERE finished = 0;
CREATE TABLE records (
	pool     TEXT PRIMARY KEY,
	text     TEXT NOT NULL,
	in_cloud INTEGER NOT NULL
);`}

// Store is one process's use of a state directory.
type Store struct {
	dir string

	mu       sync.Mutex
	db       *sql.DB
	verified bool
	closed   bool
	session  string
	alive    *flock.Flock
}

// New uses dir, which is made when first needed. A directory or database that
// cannot be used fails each call that needs it, and nothing else.
func New(dir string) *Store { return &Store{dir: dir} }

// PricesDir is where quotes are cached.
func (s *Store) PricesDir() string { return filepath.Join(s.dir, "prices") }

// Close lets other processes take over this one's unfinished operations.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	var err error
	if s.db != nil {
		err = s.db.Close()
	}
	if s.alive != nil {
		err = errors.Join(err, s.alive.Unlock())
		_ = os.Remove(s.alive.Path()) // a file that nobody holds means the same as none
	}
	return err
}

// Check reports whether the journal can be written.
func (s *Store) Check() error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`DELETE FROM records WHERE pool = ''`)
		return err
	})
}

func (s *Store) database() (*sql.DB, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errors.New("the journal is closed")
	}
	if s.db == nil {
		db, err := s.open()
		if err != nil {
			return nil, s.describe(err)
		}
		s.db = db
	}
	return s.db, nil
}

func (s *Store) describe(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("the journal %s cannot be used: %w", filepath.Join(s.dir, databaseName), err)
}

func (s *Store) open() (*sql.DB, error) {
	setup, err := s.lockFile("setup")
	if err != nil {
		return nil, err
	}
	if err := setup.Lock(); err != nil {
		return nil, err
	}
	defer func() { _ = setup.Unlock() }()

	path, err := filepath.Abs(filepath.Join(s.dir, databaseName))
	if err != nil {
		return nil, err
	}
	// SQLite would make the file readable by everyone.
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err == nil {
		err = file.Close()
	}
	if err != nil && !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_txlock=immediate&_pragma=busy_timeout(15000)&_pragma=synchronous(FULL)",
	}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	if err := migrate(db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

const setAside = "it was left as it is; restore it, or move it aside to start a new one"

func migrate(db *sql.DB) error {
	var version, application, tables int
	err := db.QueryRow(`SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)
		FROM pragma_user_version, pragma_application_id`).Scan(&version, &application, &tables)
	switch {
	case err != nil:
		return fmt.Errorf("%w; %s", err, setAside)
	case version > len(migrations):
		return fmt.Errorf("a newer pooldeck wrote it (schema %d, and this one knows %d); upgrade pooldeck", version, len(migrations))
	case version < 0, application != applicationID && (tables > 0 || version > 0):
		return fmt.Errorf("it is not pooldeck's database; %s", setAside)
	case version == len(migrations):
		return nil
	}
	if _, err := db.Exec(`PRAGMA journal_mode = WAL`); err != nil {
		return err
	}
	return transact(db, func(tx *sql.Tx) error {
		_, err := tx.Exec(strings.Join(migrations[version:], "\n") +
			fmt.Sprintf("PRAGMA application_id = %d; PRAGMA user_version = %d;", applicationID, len(migrations)))
		return err
	})
}

func (s *Store) write(change func(*sql.Tx) error) error {
	db, err := s.database()
	if err != nil {
		return err
	}
	if err := s.verify(db); err != nil {
		return s.describe(err)
	}
	return s.describe(transact(db, change))
}

// verify looks for damage before the first write, which could spread it.
// Browsing does not pay for that.
func (s *Store) verify(db *sql.DB) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.verified {
		return nil
	}
	var verdict string
	if err := db.QueryRow(`PRAGMA quick_check(1)`).Scan(&verdict); err != nil {
		return fmt.Errorf("%w; %s", err, setAside)
	}
	if verdict != "ok" {
		return fmt.Errorf("it is damaged; %s", setAside)
	}
	s.verified = true
	return nil
}

func transact(db *sql.DB, change func(*sql.Tx) error) error {
	tx, err := db.Begin()
	if err != nil {
		return err
	}
	if err := change(tx); err != nil {
		_ = tx.Rollback() // err is the one that explains
		return err
	}
	return tx.Commit()
}

// query calls scan for each row.
func (s *Store) query(scan func(*sql.Rows) error, statement string, args ...any) error {
	db, err := s.database()
	if err != nil {
		return err
	}
	rows, err := db.Query(statement, args...)
	if err != nil {
		return s.describe(err)
	}
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return s.describe(err)
		}
	}
	return s.describe(rows.Err())
}
