package eks

import (
	"os"
	"strings"
	"testing"
	"time"

	"pooldeck/backend"
	kubesim "pooldeck/backend/kube/sim"
	awssim "pooldeck/backend/providers/eks/sim"
	"pooldeck/backend/sim"
)

func TestOneCodeServesEverySourceOfAProfile(t *testing.T) {
	onCloud(t, false, sim.Options{Kube: kubesim.New(0)}, func(t *testing.T, f *fixture) {
		conn := backend.Connection{Endpoint: nowhere, Transport: sim.Direct(f)}
		options := Options{Profile: awssim.MFAProfile, CredentialsFile: must(f.cloud.WriteLogin(t.TempDir())), Regions: f.cloud.Regions(), MFA: &MFASessions{}}
		first, second := New(conn, options), New(conn, options)
		challenge := backend.ChallengeIn(knock(t, first))
		equal(t, second.(backend.Challenger).Challenge(t.Context()) == challenge, true)
		fails(t, challenge.Answer(t.Context(), "12345x"), backend.KindLogin, "six digits")
		equal(t, len(f.seen("")), 0)

		stale := awssim.MFACode(time.Now())
		time.Sleep(10 * time.Minute)
		err := challenge.Answer(t.Context(), stale)
		fails(t, err, backend.KindLogin, "refused the code")
		lacks(t, err, stale)
		code := awssim.MFACode(time.Now())
		equal(t, challenge.Answer(t.Context(), code[:3]+" "+code[3:]), nil)
		fails(t, challenge.Answer(t.Context(), code), backend.KindLogin, "works once")
		f.seen("")

		// A region that refuses the login must not cost the session.
		f.cloud.SetLoginExpired(true)
		equal(t, backend.KindOf(knock(t, first)), backend.KindLogin)
		f.cloud.SetLoginExpired(false)
		time.Sleep(55 * time.Minute)
		equal(t, []error{knock(t, first), knock(t, second)}, []error{nil, nil})
		equal(t, len(f.seen("AssumeRole")), 0)

		time.Sleep(5 * time.Minute)
		next := backend.ChallengeIn(knock(t, second))
		equal(t, next != nil && next != challenge, true)
	})
}

func TestARoleThatIsDeniedNamesItsTrustPolicy(t *testing.T) {
	onCloud(t, false, sim.Options{}, func(t *testing.T, f *fixture) {
		keys := must(f.cloud.WriteLogin(t.TempDir()))
		withoutCode := strings.Replace(string(must(os.ReadFile(keys))), "mfa_serial", "#", 1)
		options := Options{Profile: awssim.MFAProfile, CredentialsFile: writeFile(t, "credentials", withoutCode), Regions: f.cloud.Regions()}
		fails(t, knock(t, New(backend.Connection{Endpoint: nowhere, Transport: sim.Direct(f)}, options)), backend.KindLogin, "trust policy")
	})
}

func TestEachRoleOfAChainAsksInTurn(t *testing.T) {
	useProfiles(t, profiles+`
[profile inner]
role_arn = arn:aws:iam::111122223333:role/inner
source_profile = process
mfa_serial = inner-device
[profile outer]
role_arn = arn:aws:iam::444455556666:role/outer
source_profile = inner
mfa_serial = outer-device
[profile serial-alone]
mfa_serial = unused`+keysOf("USER"), "")
	var d desk
	provider := d.provider(Options{Profile: "outer"})
	for _, device := range []string{"inner-device", "outer-device"} {
		challenge := backend.ChallengeIn(knock(t, provider))
		equal(t, challenge.Device, device)
		equal(t, challenge.Answer(t.Context(), "123456"), nil)
	}
	equal(t, knock(t, provider), nil)
	equal(t, knock(t, d.provider(Options{Profile: "serial-alone"})), nil)
	equal(t, d.signers, []string{"sts PROCESS", "sts ROLE", "eks ROLE", "eks USER"})
}
