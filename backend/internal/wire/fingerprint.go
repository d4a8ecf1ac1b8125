package wire

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Fingerprint hashes the facts that identify a login.
func Fingerprint(facts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(facts, "\x00")))
	return hex.EncodeToString(sum[:16])
}
