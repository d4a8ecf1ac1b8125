package eks

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"pooldeck/backend"
	"pooldeck/backend/internal/mask"
	"pooldeck/backend/internal/wire"
)

const (
	// usualSession is STS's default, and so the CLI's. The SDK's is 15 minutes.
	usualSession = time.Hour
	// endsEarly leaves time for a signed call to wait at its gate.
	endsEarly = time.Minute
)

var mfaCode = regexp.MustCompile(`^\d{6}$`)

// MFASessions holds, in memory only, the sessions that MFA codes have bought.
// STS takes a code once, so sources with the same profile must share them.
type MFASessions struct{ byRole sync.Map }

type mfaSession struct {
	mu        sync.Mutex
	granted   *sts.AssumeRoleOutput
	challenge *backend.Challenge
	// assume is the latest call that wanted a code, so it signs with the keys as last read.
	assume func(ctx context.Context, code string) (*sts.AssumeRoleOutput, error)
}

// mfaRole stands between the SDK's provider of a role and STS.
type mfaRole struct {
	sts     *sts.Client
	login   *login
	profile *config.SharedConfig
	session *mfaSession
}

// asksForCode is true where the CLI would prompt.
func asksForCode(profile *config.SharedConfig) bool {
	return profile.MFASerial != "" && profile.RoleARN != "" && profile.WebIdentityTokenFile == ""
}

// withMFA steers the provider of any role in a profile's chain.
func (a *awsLogin) withMFA(role *stscreds.AssumeRoleOptions) {
	// The SDK would wait here for a code, within some call's time limit.
	role.TokenProvider = func() (string, error) { return "", nil }
	client, made := role.Client.(*sts.Client)
	for link := a.profile; made && link != nil; link = link.Source {
		if asksForCode(link) && link.RoleARN == role.RoleARN && link.MFASerial == aws.ToString(role.SerialNumber) {
			key := wire.Fingerprint(append(identityOf(rootOf(link)), a.conn.Endpoint, link.Profile, link.RoleARN, link.MFASerial)...)
			session, _ := a.MFA.byRole.LoadOrStore(key, &mfaSession{})
			role.Client = mfaRole{sts: client, login: a.login, profile: link, session: session.(*mfaSession)}
			return
		}
	}
}

func (r mfaRole) AssumeRole(ctx context.Context, input *sts.AssumeRoleInput, _ ...func(*sts.Options)) (*sts.AssumeRoleOutput, error) {
	s := r.session
	if granted := s.current(); granted != nil {
		return granted, nil
	}
	// A code would be wasted while the login beneath the role needs mending.
	if _, err := r.sts.Options().Credentials.Retrieve(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live() {
		return s.granted, nil
	}
	s.assume = func(ctx context.Context, code string) (*sts.AssumeRoleOutput, error) {
		return r.assume(ctx, *input, code)
	}
	if s.challenge == nil {
		s.challenge = &backend.Challenge{Login: "profile " + r.profile.Profile, Device: r.profile.MFASerial, Answer: s.answer}
	}
	return nil, &backend.Error{
		Kind: backend.KindLogin, Message: r.login.label + " needs an MFA code", Challenge: s.challenge,
		Remedy: "run pooldeck in a terminal, where it asks for the code",
	}
}

func (r mfaRole) assume(ctx context.Context, input sts.AssumeRoleInput, code string) (*sts.AssumeRoleOutput, error) {
	ctx, cancel := context.WithTimeout(ctx, loginTimeout)
	defer cancel()
	length := cmp.Or(aws.ToDuration(r.profile.RoleDurationSeconds), usualSession)
	input.TokenCode, input.DurationSeconds = &code, aws.Int32(int32(length.Seconds()))
	// This machine's wall clock times the session: STS's may differ, and the monotonic one stops in sleep.
	ends := time.Now().Round(0).Add(length - endsEarly)
	granted, err := r.sts.AssumeRole(ctx, &input)
	if err == nil && granted.Credentials == nil {
		err = errors.New("STS answered without keys")
	}
	if err != nil {
		failure := r.login.credentialFailure(err)
		failure.Message = mask.Text(failure.Message, "'"+code+"'")
		switch {
		case strings.Contains(failure.Message, "one time pass code"):
			return nil, &backend.Error{Kind: backend.KindLogin, Message: "AWS refused the code", Remedy: "each works once, so wait for the next"}
		case failure.Code == "AccessDenied" || failure.Code == "ValidationError":
			failure.Remedy, failure.Command = "check the profile's mfa_serial, role_arn and duration_seconds", nil
		}
		return nil, failure
	}
	granted.Credentials.Expiration = &ends
	return granted, nil
}

func (s *mfaSession) live() bool {
	return s.granted != nil && time.Now().Before(*s.granted.Credentials.Expiration)
}

func (s *mfaSession) current() *sts.AssumeRoleOutput {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live() {
		return s.granted
	}
	return nil
}

func (s *mfaSession) answer(ctx context.Context, code string) error {
	// Authenticators show it in two groups.
	code = strings.Join(strings.Fields(code), "")
	if !mfaCode.MatchString(code) {
		return backend.Errorf(backend.KindLogin, "an MFA code is six digits")
	}
	s.mu.Lock()
	assume := s.assume
	s.mu.Unlock()
	granted, err := assume(ctx, code)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.granted, s.challenge = granted, nil
	return nil
}

func (a amazon) Challenge(ctx context.Context) *backend.Challenge {
	current := a.held()
	if !current.hasMFA || current.fault != nil {
		return nil
	}
	c, err := a.in(ctx, current.regions[0])
	if err == nil {
		_, err = c.credentials.Retrieve(ctx)
	}
	return backend.ChallengeIn(err) // the call that follows reports any other failure
}
