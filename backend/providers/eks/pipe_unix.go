//go:build unix

package eks

import (
	"fmt"
	"os"
)

// pipeOf gives a path from which text can be read once, until done.
func pipeOf(text string) (path string, done func(), err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return "", nil, err
	}
	go func() {
		_, _ = writer.WriteString(text) // it fails only once nobody reads
		_ = writer.Close()
	}()
	path, done = fmt.Sprintf("/dev/fd/%d", reader.Fd()), func() { _ = reader.Close() }
	// The SDK takes a file that it cannot open for an empty one.
	probe, err := os.Open(path)
	if err != nil {
		done()
		return "", nil, err
	}
	return path, done, probe.Close()
}
