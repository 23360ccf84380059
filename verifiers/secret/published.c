#include "verifiers/secret/published.h"

#include "base/text/text.h"

#define BY(project) " that " project " publishes"

/* Rows come from scripts/published-keys. None goes, since old releases live on in images. */
static const struct {
    const char *digest;
    const char *excuse;
} keys[] = {
    {"b3571d478999b981716036d9e624f7965d8e1748c991ed3eefe1aca14ff97bb8", BY("age")},
    {"0184db1f82d1cba10b02c4e694626bc070def41a079e25d730007f390860bbc6", BY("CPython")},
    {"098136f59b60cc0d26fcb3d6d6135df096e0f992ce4d0e35c4ce1826a876c8df", BY("CPython")},
    {"0a5d37ad1b744b5a9ac0a34c5d38589fceef912fbd98f025afed4452e772a5a1", BY("CPython")},
    {"1093f6ea15cfb2f9a29f133f3ce5d6215b783348f56ef3fd30d510cbf083635e", BY("CPython")},
    {"24639cdb7b362df29370ae50158468111bbf64b2270823aa0d089c1f6f51d72d", BY("CPython")},
    {"30325068603a16a0d32a8da3c8a9aa8a4d83a76b72835788e76d5f6b529dc327", BY("CPython")},
    {"34b57c7e4b9121ffa6ebf1bfa3b08fb9ed8272e48267050f8464eb13a60e3e70", BY("CPython")},
    {"47698284e7e71daff14ae45877645ca5d295ac8231e2d2ab11c41bd9e7d54c10", BY("CPython")},
    {"4cf2a44a9f940b127ceb8d6a6b26f527b192217e0c058d3b20959b3bf0928c37", BY("CPython")},
    {"6f120e9f72fd4537b105ece76404ac7c7680f5712b43b6527e2c449b409555cd", BY("CPython")},
    {"73f9064b8a4be3e0e90b8f9f8dde7d285f6e6bf158f9b24913cbb7e469416caa", BY("CPython")},
    {"83d4d09f6eb606261e76d552a3c978396ba256a70c458b15099a6a1d3da217b8", BY("CPython")},
    {"8547eb983f31a4007d9b636a2e8bee1d324d27d48eb3798dd1fa9efc5a013fc4", BY("CPython")},
    {"85f11ff5a5107ed9de2610a3856f7d3ef66bf04ce3956a6a69ddcb5c20f6958c", BY("CPython")},
    {"8ffef375b96e952822d034e7c96bb81968859fbeff2ec81ebf547adb9e35dba1", BY("CPython")},
    {"a70f24304eba8198371c7417f048777d4b55febff003e2beb078e85682adb452", BY("CPython")},
    {"aa937c270bfefeacce13f7d21cb21f3fe7f54366416d962c38da8820abca2e9a", BY("CPython")},
    {"e10264e38e69d0aef15c33df4629e08fac511265f3e7a42b9ab541d6645143a0", BY("CPython")},
    {"f022ad7b79455ba6902112002260e34128c63152305b29b3cdb4fc81f63d3e80", BY("CPython")},
    {"f139e02d7543073fde805889d553a3847f057d1a8a915c46842bd227dfc39d1c", BY("CPython")},
    {"23c237e42071121a858c1b873c4589ff977a551a7ebb4d7dadc8d1c5ab658fbf", BY("CPython")},
    {"976f7936bcfa854fcce1a40cc4b65d5198cfb42201946d609fd3e172e64ab6f7", BY("CPython")},
    {"0294b4406902e33bb02f89eaf4c691328790d7a9cd01b873d68edac994f310a1", BY("GnuTLS")},
    {"09416ba3e0782523c56225fb168cd58cda7796e938db1b53f79b6abbaed2bbc7", BY("GnuTLS")},
    {"09f1c1a4680df80b9e8e6e587d3a787de7402a919e366426ad807a1c0f8c98c1", BY("GnuTLS")},
    {"2859ff03b44c8f0e4f96604b8cced325ef4d01ca935422b2041d88d8809f8fa1", BY("GnuTLS")},
    {"323a1e2a6917c0615aa5e0144ba9ea0b18553c671284f2b75ca5dde1308c477b", BY("GnuTLS")},
    {"458022ddcb5598b39253bc027eb02c4f3dba00e2bdbaef239a35bc91c9bd4f3a", BY("GnuTLS")},
    {"60c323abe4854b03743005874156ef6e0343bc9c05c09a2a43335cdda19342b3", BY("GnuTLS")},
    {"6f0c3130a081db0cd783ea43ab6992680f37b16d789b39df5bf0e7437b04c6ff", BY("GnuTLS")},
    {"7e38af7715bbb425a6aa8060b7c0af60aeb81d39975c55e83edcb9eae7a5e9f8", BY("GnuTLS")},
    {"803fc9d7eb40ea13dc82723b2d99780ac1e0335ba0b65d660e66994c613ed422", BY("GnuTLS")},
    {"82bf1f671fb9c8a3258e558e139ac450d787bb128c202e895b16a519691b0afc", BY("GnuTLS")},
    {"87e288dc7dbc29a24241b596ec8c84f949d9f09f34fc0cf69242481fb2274770", BY("GnuTLS")},
    {"995b8d5b08ac126a74f39d812fc8cce270d026093d810f366de923bb0fe47f60", BY("GnuTLS")},
    {"aafe40f40e5e2c77bd51c7293152896478f75a80d01e7ed820f6c97c616c70e5", BY("GnuTLS")},
    {"d245e52c341a76645e1b0e56c58dc964cd4f3ecaea64a9c6d6db9897d4948a8a", BY("GnuTLS")},
    {"d609f09d5bc2b9038bff653e31ce4d594ea32f8647fe8414d094aacb69e9cd9b", BY("GnuTLS")},
    {"01bfa457f9af0822682c874cda4a7bbeae0e77db889dffa0c0ab0d4eb1bcdea1", BY("Go")},
    {"06b3a64a622e1d3f97b432bb5806251d726154cca9cc98554535df8cfa1fe9e7", BY("Go")},
    {"108c44f4ae09552064464bd12df40f90f27c1fa7ed0eb4919603c6b954a51481", BY("Go")},
    {"14a5babca217340521d8a3866ef35c8a28b73a4de1a854a44b8e32a251abaa5e", BY("Go")},
    {"2969756f083bf0f0339a802fb00f3f90a151b0f6a71c8ef4ce4fdde7153f4863", BY("Go")},
    {"346acba67c50ff61077e0d303b2060870eef889de1e10c6443e6d2a81d09299a", BY("Go")},
    {"3c78ed132b82d4e48163aad9d8d89aafa814b1153d059b1f56f8291b282494f0", BY("Go")},
    {"43ba5b913ef0b78de9b4675e971fd7fe37042a361b34ec0a4723d5ee7a62ca3b", BY("Go")},
    {"52959ff7ee298b6960bad65dc795df7b0d08c9bfff45dea3dc39f48b286670e5", BY("Go")},
    {"56915efda5c75a83d4effc8e24f7217c289a39349943b04605886d760c2b7516", BY("Go")},
    {"6596cd41b86608d30afacf66badda55ad1103de5ea432f9372bc8bad70810479", BY("Go")},
    {"662640ac029f0eb86102c9855e09fafd7f26ba2b036cb40c0079b2e0142b2069", BY("Go")},
    {"717e26efee7c6d138b6481914f40bfb373fde03909359768848df22a6d9a3057", BY("Go")},
    {"8128f28f93655bef9146a47c4b521b3c90b48508d1403c69a3e7ba484eddd3e4", BY("Go")},
    {"858b65b34ce44d37ce31ce2a761e005504010669faac28cb9c4e0e7bca49db61", BY("Go")},
    {"8f81c5adf21809f42bd1a5121df3ba94a351f5cb9ec143c46d1ae85f1465878a", BY("Go")},
    {"90bbbae25a829ea014fe0ea908d4a620456e2a00d2023b0bbde79b79e444217a", BY("Go")},
    {"9115742bffb7e2787ea80ab36b3b95482293863ab44db62bcf57890ac709df2b", BY("Go")},
    {"9e02f42b085f7bff9a608918a8d2df619dfa9b68d6c19315049c6bb0f8bacb12", BY("Go")},
    {"ca72d1437e4bff09015d314a746915c6b92ebb810df43be16daa15927d2d210b", BY("Go")},
    {"d03e32d8f0439fe63c7eb7b27030314ebc48c55d676e4f8fea0dad5d93bdadba", BY("Go")},
    {"d4f3dc157922187fe40487670bb743ac68e40b5fe5852d8e8658707f953c2d33", BY("Go")},
    {"e6990e679f329ae1b52aba999a6e56a59d8cad92fefe28e16dd47bb437ceb14d", BY("Go")},
    {"eaad1edc3fe076e48dbd09bfc283b057fc368b67e2714ae00e78c2310c4bd700", BY("Go")},
    {"eb31958f18263e95a07719d11a6e764abd542ad227163de99cf7dcd68dd6aa96", BY("Go")},
    {"ec5fa9904554f5f463b880ff4aa3985e83574ef94fcc4651a05ca7181f6f03dc", BY("Go")},
    {"fc5d71d939be498aa4f67a0413f7caae9662836fbe031d12fafdb9a30ff2991a", BY("Go")},
    {"ffdff0657e09322f4e6044cffe186e4838a71bf2071ef515a0fc01611c61469b", BY("Go")},
    {"8c3458123cf70946e0399c08ca73aca997b11001dae82b9057ebc30d9f4089f4", BY("IO::Socket::SSL")},
    {"1820853c99779f8e6b847a9ad7fceba765515f1e6ce991a96b7420d0299334fe", BY("Mbed TLS")},
    {"557e06381c7e6448cd0d98c664172f6c143dd93cbc0e0d54561bac06fe86c62d", BY("Mbed TLS")},
    {"916591fe3a480392ece0f0259cae9cdbc4178acd63863dfb5e8a135e5aa5fed3", BY("Mbed TLS")},
    {"c9af85bb77cb430f57ee1012b3af2aaebe8ae7263a618f19236a09b686e5b615", BY("Mbed TLS")},
    {"5882709c242c6f47cef05fb6a601322092635fd40c639d7548e4f488f4fbddf8", BY("RFC 9500")},
    {"b73968ba56e2416630b209e9633986d9a50f0dbe67609910913252e2abd7f8ef", BY("ssh2")},
    {"56fb5326a1d72a4080d4870034ecac85b4ae1159f84b9bc458d46327083921e0", BY("Vagrant")},
    {"c68c1b1e6727cd0ed7cf48b926e4d0ae7608a90b178406fe505bb359355baa93", BY("Vagrant")},
};

const char *published_excuse(const struct digest *digest)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (text_equal(keys[i].digest, digest->hex)) {
            return keys[i].excuse;
        }
    }
    return NULL;
}
