package wire

import (
	"cmp"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
)

// MaxPages is far above real use.
const MaxPages = 1000

// ErrTooManyPages ends a list whose pages never do.
var ErrTooManyPages = backend.Errorf(backend.KindUnreachable, "the list did not end within the limit of %d pages", MaxPages)

// Pages follows a list from its first token or page number. read keeps what
// it wants of a page and names the next, which is the zero Token after the last.
func Pages[Token comparable](token Token, read func(Token) (next Token, err error)) error {
	var end Token
	for range MaxPages {
		next, err := read(token)
		if err != nil || next == end {
			return err
		}
		if next == token {
			break
		}
		token = next
	}
	return ErrTooManyPages
}

// ReadEach reads the things that a list names, as [spawn.Each] would. It passes over those
// that have gone since, and returns the others in order, with the first failure.
func ReadEach[Name, T any](names []Name, limit int, read func(Name) (T, error)) (found []T, failure error) {
	type result struct {
		value T
		err   error
	}
	results := spawn.Map(names, limit, func(name Name) result {
		value, err := read(name)
		return result{value, err}
	})
	for _, r := range results {
		if r.err == nil {
			found = append(found, r.value)
		} else if backend.KindOf(r.err) != backend.KindNotFound {
			failure = cmp.Or(failure, r.err)
		}
	}
	return found, failure
}
