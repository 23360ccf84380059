#include "service/http/shares.h"

struct share *share_of(struct shares *shares, const char *project)
{
    pthread_mutex_lock(&shares->lock);
    struct share *share = map_get(&shares->by_project, project);
    if (!share) {
        share = POOL_NEW(&shares->pool, struct share);
        map_put(&shares->pool, &shares->by_project, pool_text(&shares->pool, project), share);
    }
    pthread_mutex_unlock(&shares->lock);
    return share;
}
