package store

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"pooldeck/backend/internal/wire"
)

const lockRetry = 50 * time.Millisecond

func (s *Store) lockFile(name string) (*flock.Flock, error) {
	dir := filepath.Join(s.dir, "locks")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	return flock.New(filepath.Join(dir, name), flock.SetPermissions(0o600)), nil
}

// LockPool keeps every other writer in this state directory away from a pool.
func (s *Store) LockPool(ctx context.Context, pool PoolKey) (unlock func(), err error) {
	lock, err := s.lockFile("pool-" + wire.Fingerprint(string(pool)))
	if err != nil {
		return nil, err
	}
	if _, err := lock.TryLockContext(ctx, lockRetry); err != nil {
		return nil, err
	}
	return func() { _ = lock.Unlock() }, nil
}

// owner names this process in the journal. It holds a lock of that name for as
// long as it lives, which the system releases however it dies.
func (s *Store) owner() (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.session != "" {
		return s.session, nil
	}
	if s.closed {
		return "", os.ErrClosed
	}
	session := rand.Text()
	lock, err := s.lockFile("session-" + session)
	if err == nil {
		err = lock.Lock()
	}
	if err != nil {
		return "", s.describe(err)
	}
	s.session, s.alive = session, lock
	return session, nil
}

func (s *Store) ownerLives(owner string) bool {
	if owner == "" {
		return false
	}
	lock, err := s.lockFile("session-" + filepath.Base(owner))
	if err != nil {
		return true
	}
	if free, err := lock.TryRLock(); err != nil || !free {
		return true
	}
	_ = lock.Unlock()
	_ = os.Remove(lock.Path())
	return false
}
