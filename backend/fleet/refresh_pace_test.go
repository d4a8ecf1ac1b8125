package fleet

import (
	"testing"

	"pooldeck/backend"
)

func TestAPoolIsChangingUntilItsLastMachineHasLeft(t *testing.T) {
	for _, wanted := range []int{0, 2} {
		pool := &backend.Pool{Health: backend.HealthOK, Machines: backend.Known(wanted), Total: backend.Known(wanted)}
		pool.Sizes = backend.Sizes{Mode: backend.Fixed, Desired: backend.Known(wanted)}
		settled := changing(pool)
		pool.Total.N++
		if wanted > 0 {
			pool.Members = []backend.Node{{Phase: backend.Leaving}}
		}
		if settled || !changing(pool) {
			t.Errorf("at %d: changing is %v when settled, and %v while one leaves", wanted, settled, changing(pool))
		}
	}
}
