package discover_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pooldeck/backend"
	"pooldeck/backend/discover"
)

const (
	eksctlShop = "shop.eu-west-1.eksctl.io"
	shopToken  = "aws eks get-token --cluster-name shop"
	oneServer  = "https://a.gr7.eu-west-1.eks.amazonaws.com"
	nextServer = "https://b.gr7.eu-west-1.eks.amazonaws.com"
)

func TestTheOnlyAccountIsNotGivenAContextThatNamesNone(t *testing.T) {
	atHome(t, "-- .aws/config --\n"+keys("mine", "eu-west-1")+"-- .kube/config --\n"+kubeconfig(entry{"c", eksctlShop, oneServer, shopToken}))
	same(t, write(t, nil).used, "aws-mine mine eu-west-1")
}

func TestTheLoginInVariablesNamesClustersByIDOnly(t *testing.T) {
	atHome(t, "-- .kube/config --\n"+kubeconfig(entry{"c", eksctlShop, oneServer, shopToken}, entry{"d", shopARN + "2", nextServer, ""}))
	t.Setenv("AWS_ACCESS_KEY_ID", "SECRET")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "SECRET")
	same(t, write(t, nil).used, "aws  eu-west-1 "+shopARN+"2=d")
}

// Tools such as saml2aws put one account's keys in a profile today, and another's tomorrow.
func TestTwoClustersOfOneNameAndProfileAreNotNamed(t *testing.T) {
	const plugin = shopToken + " --profile saml"
	atHome(t, "-- .aws/config --\n"+keys("saml", "eu-west-1")+
		"-- .kube/config --\n"+kubeconfig(entry{"prod", "a", oneServer, plugin}, entry{"staging", "b", nextServer, plugin}))
	s := write(t, nil)
	same(t, s.used, "aws-saml saml eu-west-1")
	s.says("are found by their addresses if so: prod, staging.")
}

func TestATunnelIsNoRivalOfItsClustersOwnAddress(t *testing.T) {
	atHome(t, "-- .aws/config --\n"+sso("p", "111122223333", "r", "eu-west-1")+
		"-- .kube/config --\n"+kubeconfig(entry{"direct", shopARN, oneServer, ""}, entry{shopARN, "tunnel", "https://localhost:8443", ""}))
	same(t, write(t, nil).used, "aws-p p eu-west-1 "+shopARN+"="+shopARN)
}

func TestAContextThatThePinnedKubeconfigHidesIsSaidToBeUnused(t *testing.T) {
	home := atHome(t, "-- .aws/config --\n"+keys("default", "eu-west-1")+"-- a --\n"+kubeconfig(entry{"a", shopARN, oneServer, ""})+
		"-- b --\n"+strings.ReplaceAll(kubeconfig(entry{"b", "pay.eu-west-1.eksctl.io", nextServer, ""}), "u0", "other"))
	t.Setenv("KUBECONFIG", filepath.Join(home, "a")+string(filepath.ListSeparator)+filepath.Join(home, "b"))
	write(t, nil).says("are not in its kubeconfig, and so are not used: b.")
}

func TestALoginForEmergenciesIsOnlyOffered(t *testing.T) {
	atHome(t, "-- .aws/config --\n"+keys("root", "eu-west-1")+keys("billing", "eu-west-1")+sso("prod", "111122223333", "BreakGlass", "eu-west-1"))
	s := write(t, nil)
	same(t, s.used, "aws-billing billing eu-west-1")
	same(t, s.offered, "aws-prod prod eu-west-1", "aws-root root eu-west-1")
	t.Setenv("AWS_PROFILE", "root")
	same(t, write(t, nil).offered, "aws-prod prod eu-west-1")
}

func TestAProbeDoesNotSignAsALoginForEmergencies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := inSandbox(t)
		atHome(t, "-- .aws/config --\n"+keys("break-glass", "eu-west-1"))
		write(t, &discover.Probe{Connection: backend.Connection{Transport: n}, Wait: time.Second, CloudOnly: true})
		if len(n.hosts) > 0 {
			t.Errorf("it called %v", n.hosts)
		}
	})
}

func TestAProbeNamesNoContextOfAClusterThatWasMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := inSandbox(t)
		old := kubeconfig(entry{"old", shopARN, oneServer, ""}, entry{"older", "payments.us-east-1.eksctl.io", "https://b.gr7.us-east-1.eks.amazonaws.com", "aws eks get-token --profile oncall"})
		if err := os.WriteFile(filepath.Join(os.Getenv("HOME"), "contexts"), []byte(old), 0o600); err != nil {
			t.Fatal(err)
		}
		probe := n.probe()
		probe.CloudOnly = true
		s := write(t, probe)
		if len(s.used[0].Contexts) > 0 {
			t.Errorf("it named %v", s.used[0].Contexts)
		}
		s.says("Contexts left out, as their clusters now have other addresses: old, older.")
	})
}

func TestNoProfileIsDroppedWithoutAWord(t *testing.T) {
	atHome(t, "-- .aws/config --\n[default]\noutput = json\n[profile vault]\nregion = EU-West-3\n"+
		"-- .aliyun/config.json --\n"+`{"profiles": [{"name": "ecs", "mode": "EcsRamRole", "ram_role_name": "r", "region_id": "cn-beijing"}]}`)
	s := write(t, nil)
	same(t, s.used)
	same(t, s.offered, "aws-vault vault eu-west-3", "ali-ecs ecs cn-beijing")
	s.says("add a credential_process", "instanceRole: true")
}
