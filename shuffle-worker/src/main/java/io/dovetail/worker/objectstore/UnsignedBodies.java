package io.dovetail.worker.objectstore;

import java.util.concurrent.CompletableFuture;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.auth.aws.scheme.AwsV4AuthScheme;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;
import software.amazon.awssdk.http.auth.spi.signer.AsyncSignRequest;
import software.amazon.awssdk.http.auth.spi.signer.AsyncSignedRequest;
import software.amazon.awssdk.http.auth.spi.signer.SignRequest;
import software.amazon.awssdk.http.auth.spi.signer.SignedRequest;
import software.amazon.awssdk.identity.spi.AwsCredentialsIdentity;
import software.amazon.awssdk.identity.spi.IdentityProvider;
import software.amazon.awssdk.identity.spi.IdentityProviders;

/**
 * Signs a PUT without its body over plain HTTP too, as the SDK does over HTTPS. The body's SHA-256 would take much of the
 * CPU time of an upload on both sides, and everything that Dovetail stores has checksums of its own.
 */
final class UnsignedBodies implements AwsV4AuthScheme, AwsV4HttpSigner {
    private final AwsV4AuthScheme standard = AwsV4AuthScheme.create();

    @Override
    public String schemeId() {
        return SCHEME_ID;
    }

    @Override
    public IdentityProvider<AwsCredentialsIdentity> identityProvider(IdentityProviders providers) {
        return standard.identityProvider(providers);
    }

    @Override
    public AwsV4HttpSigner signer() {
        return this;
    }

    @Override
    public SignedRequest sign(SignRequest<? extends AwsCredentialsIdentity> request) {
        if (request.request().method() != SdkHttpMethod.PUT) {
            return standard.signer().sign(request);
        }
        // The signer ignores the first property for plain HTTP if it is shown a body.
        SignedRequest signed = standard.signer()
                .sign(request.toBuilder()
                        .putProperty(PAYLOAD_SIGNING_ENABLED, false)
                        .putProperty(CHUNK_ENCODING_ENABLED, false)
                        .payload(null)
                        .build());
        return signed.toBuilder().payload(request.payload().orElse(null)).build();
    }

    @Override
    public CompletableFuture<AsyncSignedRequest> signAsync(AsyncSignRequest<? extends AwsCredentialsIdentity> request) {
        return standard.signer().signAsync(request);
    }
}
