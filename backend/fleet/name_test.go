package fleet

import (
	"strings"
	"testing"

	"pooldeck/backend"
)

func FuzzAddress(f *testing.F) {
	f.Add("shop", "web")
	f.Add("a/b%2F", "ns:name")
	f.Add("-", "%25/")
	f.Fuzz(func(t *testing.T, cluster, pool string) {
		if parsed, err := parseName(cluster+"/"+pool, true); err == nil && parsed.uid == "" && (parsed.pool == "" || len(parsed.above) > 2) {
			t.Errorf("read as %+v", parsed)
		}
		if cluster == "" || pool == "" || strings.TrimSpace(cluster) != cluster || strings.TrimSpace(pool) != pool || len(cluster+pool) > 500 {
			return
		}
		address := backend.Address{Source: "aws", Cluster: cluster, Pool: pool}
		parsed, err := parseName(address.String(), true)
		if err != nil || !parsed.full() || parsed.ref().Address != address || !parsed.names(candidate{ref: backend.Ref{Address: address}}, exactly) {
			t.Errorf("%s reads as %+v, %v", address, parsed, err)
		}
	})
}
