package eks

import (
	"crypto/rand"
	"os"
	"unsafe"

	"golang.org/x/sys/windows"
)

// pipeOf gives a path from which text can be read once, until done.
func pipeOf(text string) (path string, done func(), err error) {
	ownerOnly, err := windows.SecurityDescriptorFromString("D:P(A;;GA;;;OW)")
	if err != nil {
		return "", nil, err
	}
	access := &windows.SecurityAttributes{SecurityDescriptor: ownerOnly}
	access.Length = uint32(unsafe.Sizeof(*access))
	path = `\\.\pipe\pooldeck-` + rand.Text()
	pipe, err := windows.CreateNamedPipe(windows.StringToUTF16Ptr(path), windows.PIPE_ACCESS_OUTBOUND|windows.FILE_FLAG_FIRST_PIPE_INSTANCE,
		windows.PIPE_REJECT_REMOTE_CLIENTS, 1, uint32(len(text)), 0, 0, access)
	if err != nil {
		return "", nil, err
	}
	go func() {
		_ = windows.ConnectNamedPipe(pipe, nil) // a reader that came first counts as an error
		var written uint32
		_ = windows.WriteFile(pipe, []byte(text), &written, nil)
		_ = windows.FlushFileBuffers(pipe)
		_ = windows.CloseHandle(pipe)
	}()
	// A read releases the writer, if nobody else came.
	return path, func() { _, _ = os.ReadFile(path) }, nil
}
