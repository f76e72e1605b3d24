"""How the files that the decoder reads begin."""

import re

NOT_A_PICTURE = "The file is not a readable JPEG, PNG, GIF, BMP, WebP, TIFF, AVIF, HEIC, JPEG XL or camera RAW picture."

TIFF = re.compile(rb"(II|MM)([*+]\0|\0[*+])")
JXL = re.compile(rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n")
# Canon's three, Fujifilm's, Olympus's and Panasonic's. The other makers' RAW files begin as a TIFF does.
RAW = re.compile(rb"II\*\0.{4}CR|.{4}ftypcrx |II.{4}HEAPCCDR|FUJIFILMCCD-RAW|IIR[OS]|MMOR|IIU\0", re.DOTALL)
OTHERS = rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|BM.{13}\0{3}|RIFF.{4}WEBP|.{4}ftyp(avi[fs]|he[iv][cxms]|m[is]f1)"
SIGNATURE = re.compile(b"|".join([TIFF.pattern, JXL.pattern, RAW.pattern, OTHERS]), re.DOTALL)
