/* Reading WebP files. */
#include "io/images/decoders.h"

#include <webp/decode.h>
#include <webp/demux.h>

static int orientation_of(error_state *err, bytes contents) {
  WebPDemuxer *chunks = WebPDemux(&(WebPData){contents.data, contents.size});
  WebPChunkIterator exif;
  int orientation = UPRIGHT;
  if (chunks && WebPDemuxGetChunk(chunks, "EXIF", 1, &exif)) {
    orientation = exif_orientation(err, exif.chunk.bytes, exif.chunk.size);
    WebPDemuxReleaseChunkIterator(&exif);
  }
  WebPDemuxDelete(chunks);
  return orientation;
}

void decode_webp(error_state *err, bytes contents, decoded_image *file) {
  WebPBitstreamFeatures features;
  if (WebPGetFeatures(contents.data, contents.size, &features) != VP8_STATUS_OK)
    error_set(err, "the WebP is broken: its header cannot be read");
  else if (features.has_animation)
    error_set(err, "the WebP is an animation");
  if (err->failed || !create_planes(err, features.width, features.height, &file->photo)) return;
  uint8_t *rgba = WebPDecodeRGBA(contents.data, contents.size, NULL, NULL);
  if (rgba)
    fill_from_rgba(rgba, &file->photo);
  else
    error_set(err, "the WebP is broken or truncated");
  WebPFree(rgba);
  file->orientation = orientation_of(err, contents);
}
