package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"time"

	"pooldeck/backend/internal/spawn"
)

// Begin journals operations as one batch, all or none, and gives them their
// ids. They belong to this process until it releases them or ends.
func (s *Store) Begin(operations []Operation) error {
	owner, err := s.owner()
	if err != nil {
		return err
	}
	return s.write(func(tx *sql.Tx) error {
		for i := range operations {
			operation := &operations[i]
			body, err := json.Marshal(operation)
			if err != nil {
				return err
			}
			err = tx.QueryRow(`INSERT INTO operations (batch, pool, finished, owner, body) VALUES ('', ?, 0, ?, ?) RETURNING id`,
				operation.Pool, owner, string(body)).Scan(&operation.ID)
			if err != nil {
				return err
			}
			operation.Batch = "b" + strconv.FormatInt(operations[0].ID, 10)
		}
		_, err := tx.Exec(`UPDATE operations SET batch = ?1 WHERE batch = ''`, operations[0].Batch)
		return err
	})
}

// Save journals an operation as it now stands.
func (s *Store) Save(operation Operation) error {
	body, err := json.Marshal(operation)
	if err != nil {
		return err
	}
	return s.write(func(tx *sql.Tx) error {
		changed, err := changesRow(tx, `UPDATE operations SET pool = ?, finished = ?, body = ? WHERE id = ?`,
			operation.Pool, operation.Finished, string(body), operation.ID)
		if err == nil && !changed {
			err = fmt.Errorf("operation %d is no longer in it", operation.ID)
		}
		return err
	})
}

// Release leaves an unfinished operation for whoever claims it next.
func (s *Store) Release(id int64) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec(`UPDATE operations SET owner = '' WHERE id = ?`, id)
		return err
	})
}

// Claim takes over an unfinished operation that no living process has, and
// returns it as it now stands. It returns nil if there is nothing to take.
func (s *Store) Claim(id int64) (*Operation, error) {
	var former string
	var unfinished bool
	err := s.query(func(rows *sql.Rows) error { return rows.Scan(&former, &unfinished) },
		`SELECT owner, NOT finished FROM operations WHERE id = ?`, id)
	if err != nil || !unfinished || s.ownerLives(former) {
		return nil, err
	}
	owner, err := s.owner()
	if err != nil {
		return nil, err
	}
	var won bool
	err = s.write(func(tx *sql.Tx) (err error) {
		won, err = changesRow(tx, `UPDATE operations SET owner = ? WHERE id = ? AND owner = ? AND NOT finished`, owner, id, former)
		return err
	})
	if err != nil || !won {
		return nil, err
	}
	claimed, err := s.Operations(Query{ID: id})
	if len(claimed) == 0 {
		return nil, errors.Join(err, s.Release(id))
	}
	return &claimed[0], nil
}

func changesRow(tx *sql.Tx, statement string, args ...any) (bool, error) {
	result, err := tx.Exec(statement, args...)
	if err != nil {
		return false, err
	}
	rows, err := result.RowsAffected()
	return rows > 0, err
}

// Query picks operations. Its zero fields pick all.
type Query struct {
	ID         int64
	After      int64 // an id
	Batch      string
	Pool       PoolKey
	Unfinished bool
	// Since picks those begun at that time or later.
	Since time.Time
	// LastOfPool picks each pool's latest.
	LastOfPool bool
	Limit      int
}

// leadingTime cuts "at" from the front of a body, which is far quicker than to parse it. Ids cannot
// stand in for time, since a clock may be set back. A body that starts otherwise is judged once decoded.
const leadingTime = `substr(body, 8, instr(substr(body, 8, 40), '"') - 1)`

// Operations reads the journal, newest first.
func (s *Store) Operations(query Query) ([]Operation, error) {
	statement := `SELECT id, batch, pool, finished, body FROM operations WHERE true`
	if query.ID != 0 {
		statement += ` AND id = :id`
	}
	if query.After != 0 {
		statement += ` AND id > :after`
	}
	if query.Batch != "" {
		statement += ` AND batch = :batch`
	}
	if query.Pool != "" {
		statement += ` AND pool = :pool`
	}
	if query.Unfinished {
		statement += ` AND finished = 0`
	}
	if !query.Since.IsZero() {
		statement += ` AND coalesce(unixepoch(` + leadingTime + `) >= :since, true)`
	}
	if query.LastOfPool {
		statement += ` AND id IN (SELECT max(id) FROM operations GROUP BY pool)`
	}
	if query.Limit == 0 {
		query.Limit = -1
	}
	var stored []storedRow
	err := s.query(func(rows *sql.Rows) error {
		var row storedRow
		if err := rows.Scan(&row.id, &row.batch, &row.pool, &row.finished, &row.body); err != nil {
			return err
		}
		stored = append(stored, row)
		return nil
	}, statement+` ORDER BY id DESC LIMIT :most`,
		sql.Named("id", query.ID), sql.Named("after", query.After), sql.Named("batch", query.Batch), sql.Named("pool", string(query.Pool)),
		sql.Named("since", query.Since.Unix()), sql.Named("most", query.Limit))
	operations, damage := decodeRows(stored)
	return slices.DeleteFunc(operations, func(o Operation) bool { return o.At.Before(query.Since) }), cmp.Or(s.describe(damage), err)
}

type storedRow struct {
	id       int64
	batch    string
	pool     PoolKey
	finished bool
	body     []byte
	into     *Operation
}

// decodeRows uses every core, since decoding is most of a long read. It gives the rows before the first that is damaged.
func decodeRows(stored []storedRow) ([]Operation, error) {
	operations := make([]Operation, len(stored))
	for i := range stored {
		stored[i].into = &operations[i]
	}
	for i, err := range spawn.Map(stored, runtime.GOMAXPROCS(0), func(row storedRow) error {
		*row.into = Operation{ID: row.id, Batch: row.batch, Pool: row.pool, Finished: row.finished}
		return json.Unmarshal(row.body, row.into)
	}) {
		if err != nil {
			return operations[:i], fmt.Errorf("operation %d is damaged: %w", stored[i].id, err)
		}
	}
	return operations, nil
}
