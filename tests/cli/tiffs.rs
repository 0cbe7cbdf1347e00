//! TIFFs in tiles are read as photos and as terrain, and another band of light is not heat.

use image::{DynamicImage, ImageFormat};

use crate::flight::distance_m;
use crate::needs::{program, shared};
use crate::program::{Folder, number};
use crate::scene::{self, assert_found_once};

#[test]
fn terrain_in_lzw_tiles_of_any_size_gives_the_same_pin() {
    let (Some(files), Some(_), folder) =
        (shared("data/misread"), program("gdal_translate"), Folder::new())
    else {
        return;
    };
    folder.link("in", &files);
    let mut models = vec!["in/tiled-lzw.tif".to_owned()];
    for index in 0..20 {
        let kind =
            ["Int16", "Float32", "Int16 -co PREDICTOR=2", "Float32 -co PREDICTOR=3"][index % 4];
        let options = format!(
            "-srcwin 0 0 {} {} -ot {kind} -co TILED=YES -co BLOCKXSIZE=64 -co BLOCKYSIZE=32",
            200 - 3 * index,
            200 - 2 * index
        );
        folder.tool(
            program("gdal_translate").unwrap(),
            &format!("{options} -co COMPRESS=LZW in/tiled-lzw.tif {index}.tif"),
        );
        models.push(format!("{index}.tif"));
    }
    for model in models {
        let placed = folder.json(&format!(
            "locate in/tiled-lzw.jpg 400 300 --terrain {model} --launch 39.7,-105.1"
        ));
        assert!(
            distance_m(&placed, [39.700821, -105.1]) < 5.0 && placed["basis"] == "terrain",
            "{model}: {placed}"
        );
    }
    folder
        .run("scan in/jpeg-tiles.tif --out out --effort quick")
        .exits(0)
        .prints("Searched 1 of 1");
}

#[test]
fn a_photo_in_jpeg_or_lzw_tiles_shows_its_person_and_a_cut_one_is_named() {
    let (Some(_), folder) = (program("gdal_translate"), Folder::new()) else { return };
    let place = [290.0, 70.0];
    folder.write("in.png", scene::encode(&scene::close_up([331, 402], place), ImageFormat::Png));
    std::fs::create_dir(folder.path("card")).unwrap();
    let kinds = [
        "JPEG -co PHOTOMETRIC=YCBCR -co JPEG_QUALITY=95 -co TILED=YES",
        "JPEG -co PHOTOMETRIC=YCBCR -co JPEG_QUALITY=95",
        "JPEG -co JPEG_QUALITY=95 -co TILED=YES",
        "LZW -co TILED=YES",
        "LZW -co TILED=YES -ot UInt16 -scale 0 255 0 65535",
    ];
    for (index, kind) in kinds.iter().enumerate() {
        folder.tool(
            program("gdal_translate").unwrap(),
            &format!("-co COMPRESS={kind} in.png card/{index}.tif"),
        );
    }
    folder.run("scan card --out out").exits(0).prints("Searched 5 of 5");
    folder.frames("out").iter().for_each(|frame| assert_found_once(frame, &[place]));
    let whole = std::fs::read(folder.path("card/3.tif")).unwrap();
    folder.write("cut.tif", &whole[..whole.len() - 2000]);
    folder.run("scan cut.tif --out cut").exits(3).prints("DAMAGED");
    assert_found_once(&folder.frames("cut")[0], &[place]);
}

#[test]
fn a_multispectral_band_is_not_searched_as_heat_and_claims_no_ground() {
    let folder = Folder::new();
    let mut grey = std::io::Cursor::new(Vec::new());
    DynamicImage::from(DynamicImage::from(scene::close_up([640, 512], [90.0; 2])).into_luma16())
        .write_to(&mut grey, ImageFormat::Tiff)
        .unwrap();
    for (band, model) in [("NIR", "rgb"), ("RedEdge", "rgb"), ("LWIR", "thermal")] {
        let xmp = format!(
            "<rdf:RDF><rdf:Description m:GpsLatitude='46.55' m:GpsLongitude='7.98' m:RelativeAltitude='20' m:CalibratedFocalLength='800' \
            m:CalibratedOpticalCenterX='320' m:GimbalYawDegree='5' m:GimbalPitchDegree='-90'><Camera:BandName>{band}</Camera:BandName></rdf:Description></rdf:RDF>"
        );
        folder.write(&format!("{band}.tif"), [grey.get_ref(), xmp.as_bytes()].concat());
        folder.run(&format!("scan {band}.tif --out {band} --effort quick")).exits(0);
        let frame = folder.frames(band).remove(0);
        assert!(frame["model"] == model && number(&frame["width"]) == 640.0, "{frame}");
        assert_eq!(folder.searched_ha(band) > 0.0, band == "LWIR");
    }
}
