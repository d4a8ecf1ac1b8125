package eks

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pooldeck/backend"
	kubesim "pooldeck/backend/kube/sim"
	"pooldeck/backend/sim"
)

func TestATokenOpensItsOwnClusterAlone(t *testing.T) {
	onCloud(t, false, sim.Options{Kube: kubesim.New(0)}, func(t *testing.T, f *fixture) {
		cluster := must(f.Cluster(t.Context(), refTo(web).ClusterRef()))
		access := must(f.Provider.(backend.KubeGateway).KubeAccess(t.Context(), cluster))
		listNodes := func(server string) *httptest.ResponseRecorder {
			request, answer := httptest.NewRequest(http.MethodGet, server+"/api/v1/nodes", nil), httptest.NewRecorder()
			request.Header.Set("Authorization", "Bearer "+must(access.Token(t.Context())))
			f.cloud.ServeHTTP(answer, request)
			return answer
		}
		node := must(f.Provider.(backend.NodeLister).Nodes(t.Context(), f.pool(web)))[0]
		holds(t, listNodes(access.Server).Body.String(), node.ID)
		equal(t, listNodes(strings.Replace(access.Server, "shop", "platform", 1)).Code, http.StatusUnauthorized)
	})
}
