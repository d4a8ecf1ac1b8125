package store

import (
	"database/sql"
	"encoding/json"

	"pooldeck/backend"
)

// LocalRecord is this machine's copy of a suspend record.
type LocalRecord struct {
	Text string `json:"text"`
	// InCloud is true if the cloud was given the record too.
	InCloud bool `json:"inCloud"`
}

// Spent marks a record as one not to go by, where that must be remembered. It
// reads as no record, in older releases too.
func Spent(record string) LocalRecord { return LocalRecord{Text: "spent " + record} }

// Ended is what is left of a local record once its pool has been seen running.
// A min that is still 0 leaves a doubt: it may have been resumed so, or have
// lost its tag and been woken by an autoscaler.
func (r LocalRecord) Ended(pool *backend.Pool) LocalRecord {
	if kept := pool.Suspension; kept != nil && !kept.InCloud && kept.Record != nil && kept.Record.Sizes.Min.N > 0 && pool.Sizes.Min.Is(0) {
		return Spent(r.Text)
	}
	return LocalRecord{}
}

// Records returns the local records of those pools that have one.
func (s *Store) Records(pools []PoolKey) (map[PoolKey]LocalRecord, error) {
	keys, err := json.Marshal(pools)
	if err != nil {
		return nil, err
	}
	records := map[PoolKey]LocalRecord{}
	err = s.query(func(rows *sql.Rows) error {
		var pool PoolKey
		var record LocalRecord
		err := rows.Scan(&pool, &record.Text, &record.InCloud)
		records[pool] = record
		return err
	}, `SELECT pool, text, in_cloud FROM records WHERE pool IN (SELECT value FROM json_each(?))`, string(keys))
	return records, err
}

// PutRecord makes a record the pool's local one.
func (s *Store) PutRecord(pool PoolKey, record LocalRecord) error {
	return s.write(func(tx *sql.Tx) error { return putRecord(tx, pool, record) })
}

// SwapRecord replaces a pool's local record if its text is still from. An
// empty text, on either side, means no record.
func (s *Store) SwapRecord(pool PoolKey, from string, to LocalRecord) (swapped bool, err error) {
	err = s.write(func(tx *sql.Tx) error {
		var current string
		err := tx.QueryRow(`SELECT coalesce((SELECT text FROM records WHERE pool = ?), '')`, pool).Scan(&current)
		swapped = err == nil && current == from
		if !swapped {
			return err
		}
		return putRecord(tx, pool, to)
	})
	return swapped && err == nil, err
}

func putRecord(tx *sql.Tx, pool PoolKey, record LocalRecord) (err error) {
	if record.Text == "" {
		_, err = tx.Exec(`DELETE FROM records WHERE pool = ?`, pool)
	} else {
		_, err = tx.Exec(`REPLACE INTO records (pool, text, in_cloud) VALUES (?, ?, ?)`, pool, record.Text, record.InCloud)
	}
	return err
}
