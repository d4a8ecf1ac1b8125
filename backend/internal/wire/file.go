package wire

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
)

// ReplaceFile writes a private file under another name first, so that a reader never sees a part of it.
func ReplaceFile(path string, write func(io.Writer) error) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "partial-")
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	buffer := bufio.NewWriter(file)
	if err := errors.Join(write(buffer), buffer.Flush(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
