package eks

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"os/exec"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/ssocreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"
	smithyhttp "github.com/aws/smithy-go/transport/http"

	"pooldeck/backend"
	"pooldeck/backend/internal/spawn"
	"pooldeck/backend/internal/wire"
)

// loginTimeout leaves a credential process its own minute.
const loginTimeout = processcreds.DefaultTimeout + wire.CallTimeout

func (a *awsLogin) configure(ctx context.Context) (aws.Config, error) {
	if a.CredentialsFile != "" && a.profile != nil && a.profile.RoleARN == "" && a.profile.Credentials.HasKeys() {
		// Keys in a file of the source's own leave the environment no say.
		return aws.Config{Credentials: credentials.StaticCredentialsProvider{Value: a.profile.Credentials}}, nil
	}
	var loaded aws.Config
	err := a.files.withPaths(func(configPaths, credentialsPaths []string) (err error) {
		loaded, err = config.LoadDefaultConfig(ctx, a.setLoadOptions, config.WithSharedConfigFiles(configPaths), config.WithSharedCredentialsFiles(credentialsPaths))
		return err
	})
	if err == nil && a.credentials != nil {
		loaded.Credentials = a.credentials(loaded)
	}
	return loaded, err
}

func (a *awsLogin) setLoadOptions(load *config.LoadOptions) error {
	load.Logger, load.BaseEndpoint, load.Region = logging.Nop{}, a.conn.Endpoint, a.stsRegion
	if a.conn.Endpoint != "" {
		load.EndpointResolverWithOptions = onlyEndpoint(a.conn.Endpoint)
	}
	load.AssumeRoleCredentialOptions = a.withMFA
	// The mode "auto" would ask instance metadata where we are.
	load.DefaultsModeOptions.Mode = aws.DefaultsModeStandard
	if !a.InstanceRole {
		load.EC2IMDSClientEnableState = imds.ClientDisabled
	}
	if a.profile != nil {
		load.SharedConfigProfile = a.profile.Profile
	}
	if a.conn.Transport != nil {
		load.HTTPClient = &http.Client{Transport: a.conn.Transport}
	}
	return nil
}

// onlyEndpoint takes the calls of every service. The SDK makes its clients of STS
// and SSO before it applies BaseEndpoint, and lets variables and profiles overrule that.
type onlyEndpoint string

//nolint:staticcheck // no newer hook reaches those clients
func (e onlyEndpoint) ResolveEndpoint(_, region string, _ ...any) (aws.Endpoint, error) {
	return aws.Endpoint{URL: string(e), SigningRegion: region, HostnameImmutable: true, Source: aws.EndpointSourceCustom}, nil
}

// fromWebIdentity is the SDK's, which its chain would put after AWS_ACCESS_KEY.
func fromWebIdentity(base aws.Config) aws.CredentialsProvider {
	token := stscreds.IdentityTokenFile(variable("AWS_WEB_IDENTITY_TOKEN_FILE"))
	return aws.NewCredentialsCache(stscreds.NewWebIdentityRoleProvider(sts.NewFromConfig(base), webIdentityRole(), token, func(o *stscreds.WebIdentityRoleOptions) {
		o.RoleSessionName = variable("AWS_ROLE_SESSION_NAME")
	}))
}

func fromEnvironment(aws.Config) aws.CredentialsProvider {
	return credentials.StaticCredentialsProvider{Value: environmentKeys()}
}

func fromInstance(base aws.Config) aws.CredentialsProvider {
	return aws.NewCredentialsCache(ec2rolecreds.New(func(o *ec2rolecreds.Options) { o.Client = imds.NewFromConfig(base) }))
}

// throughProcess is the SDK's chain from a credential_process, but for one
// thing: the SDK hands the process the terminal, which the console is using.
func (a *awsLogin) throughProcess(base aws.Config, profile *config.SharedConfig) aws.CredentialsProvider {
	if profile.Source != nil {
		base.Credentials = a.throughProcess(base, profile.Source)
	} else {
		process := quietProcess{line: profile.CredentialProcess, mayPrompt: a.conn.LendsTerminal}
		base.Credentials = withoutK2Keys(aws.NewCredentialsCache(processcreds.NewProviderCommand(process)))
	}
	if profile.RoleARN == "" {
		return base.Credentials
	}
	return aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(base), profile.RoleARN, func(o *stscreds.AssumeRoleOptions) {
		o.RoleSessionName, o.ExternalID = profile.RoleSessionName, optional(profile.ExternalID)
		o.Duration = max(aws.ToDuration(profile.RoleDurationSeconds), stscreds.DefaultDuration)
		o.SerialNumber = optional(profile.MFASerial)
	}, a.withMFA))
}

type quietProcess struct {
	line      string
	mayPrompt bool
}

func (p quietProcess) NewCommand(ctx context.Context) (*exec.Cmd, error) {
	command, err := processcreds.DefaultNewCommandBuilder{Args: []string{p.line}}.NewCommand(ctx)
	if err != nil {
		return nil, err
	}
	spawn.Login(command, p.mayPrompt)
	return command, nil
}

func withoutK2Keys(source aws.CredentialsProvider) aws.CredentialsProvider {
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		keys, err := source.Retrieve(ctx)
		if isK2Key(keys.AccessKeyID) {
			return aws.Credentials{}, errors.New("its key is K2 Cloud's, and is never sent to AWS")
		}
		return keys, err
	})
}

// withLoginErrors gives a source's failures the form that users see.
func (l *login) withLoginErrors(source aws.CredentialsProvider) aws.CredentialsProvider {
	return aws.CredentialsProviderFunc(func(ctx context.Context) (aws.Credentials, error) {
		ctx, cancel := context.WithTimeout(ctx, loginTimeout)
		defer cancel()
		keys, err := source.Retrieve(ctx)
		if err != nil {
			return keys, l.credentialFailure(err)
		}
		return keys, nil
	})
}

func (l *login) credentialFailure(err error) *backend.Error {
	if failure, ok := errors.AsType[*backend.Error](err); ok && failure.Challenge != nil {
		return failure
	}
	if process, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		// The SDK's error can quote the process's output, keys and all.
		failure := l.failure("its credential_process gave no usable credentials")
		if exit, ok := errors.AsType[*exec.ExitError](process.Err); ok {
			failure = l.failure("its credential_process ended with " + exit.String())
		}
		l.refused(failure)
		return failure
	}
	refusal := refusalIn(err)
	answer, answered := errors.AsType[*smithyhttp.ResponseError](err)
	_, unanswered := errors.AsType[*smithyhttp.RequestSendError](err)
	switch {
	case refusal.Kind == backend.KindThrottled:
		return refusal
	case unanswered, errors.Is(err, context.DeadlineExceeded), errors.Is(err, context.Canceled),
		answered && answer.HTTPStatusCode() >= http.StatusInternalServerError:
		failure := wire.Unanswered(err, false)
		failure.Message = "logging in with " + l.label + ": " + failure.Message
		return failure
	case l.sso != "" && (refusal.Code == "UnauthorizedException" || lacksSSOToken(err)):
		failure := l.failure(l.sso + " has expired, or is not logged in")
		l.refused(failure)
		return failure
	}
	failure := l.failure(cmp.Or(refusal.Message, innermost(err).Error()))
	failure.Code = refusal.Code
	if strings.Contains(refusal.Message, "sts:AssumeRole") {
		failure.Remedy, failure.Command = "let this identity assume the role, in its own policy and in the role's trust policy", nil
	} else if refusal.Kind == backend.KindLogin {
		l.refused(failure)
	}
	return failure
}

// lacksSSOToken goes by the text too, since the SDK has a type for it only where the profile names no sso-session.
func lacksSSOToken(err error) bool {
	_, invalid := errors.AsType[*ssocreds.InvalidTokenError](err)
	return invalid || strings.Contains(err.Error(), "cached SSO token")
}
