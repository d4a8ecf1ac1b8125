package wire

import (
	"errors"
	"slices"
	"testing"

	"pooldeck/backend"
)

func TestPages(t *testing.T) {
	broken := errors.New("broken")
	for name, c := range map[string]struct {
		next  func(page int) (int, error)
		reads int
		err   error
	}{
		"three pages":      {func(page int) (int, error) { return (page + 1) % 4, nil }, 3, nil},
		"a failure":        {func(page int) (int, error) { return page + 1, broken }, 1, broken},
		"a repeated token": {func(int) (int, error) { return 2, nil }, 2, ErrTooManyPages},
		"no end":           {func(page int) (int, error) { return page + 1, nil }, MaxPages, ErrTooManyPages},
	} {
		reads := 0
		err := Pages(1, func(page int) (int, error) {
			reads++
			return c.next(page)
		})
		if reads != c.reads || !errors.Is(err, c.err) {
			t.Errorf("%s: %d reads and %v, want %d and %v", name, reads, err, c.reads, c.err)
		}
	}
}

func TestReadEachKeepsWhatItCouldRead(t *testing.T) {
	found, err := ReadEach([]backend.Kind{"a", backend.KindNotFound, backend.KindDenied, "b", backend.KindLogin}, 2, func(name backend.Kind) (backend.Kind, error) {
		if len(name) > 1 {
			return "", backend.Errorf(name, "no")
		}
		return name, nil
	})
	if !slices.Equal(found, []backend.Kind{"a", "b"}) || backend.KindOf(err) != backend.KindDenied {
		t.Errorf("got %v, %v", found, err)
	}
}
